import { gpuOf, shapeOf } from '../machine.js';
import type { Vendor } from './vendor.js';

/** Stands for any provider that we do not know. It reads the resource options in the units that ComputeSDK's types give. */
export const unknownVendor: Vendor = {
  honors: {},
  machine: (options) => ({
    size: shapeOf(options.vcpus ?? options.cpus ?? options.cpu, options.memoryMiB ?? options.memMiB ?? options.memoryMb ?? options.memory),
    gpu: gpuOf(options.gpu),
  }),
};
