import { afterCall, followUses } from '../intercept.js';
import { gpuOf, shapeOf } from '../machine.js';
import { field, positive } from '../values.js';
import { arePortNumbers, MINUTE_MS, type Vendor } from './vendor.js';

// Modal counts physical cores.
const VCPUS_PER_CORE = 2;
const DEFAULT_CORES = 0.125;
const DEFAULT_MEMORY_MIB = 128;

/** The package reads neither `image` nor `runtime`, and starts Node.js unless it is given a template. */
export const modal: Vendor = {
  honors: {
    blockNetwork: true,
    envs: true,
    gpu: true,
    name: true,
    ports: arePortNumbers,
    runtime: (value) => value === 'node',
    templateId: true,
    timeout: true,
  },

  sizing: {
    options: ({ vcpus, memoryMiB }) => ({ cpu: vcpus / VCPUS_PER_CORE, cpuLimit: vcpus / VCPUS_PER_CORE, memoryMiB }),
  },

  machine(options) {
    const cores = positive(options.cpu);
    const memoryMiB = positive(options.memoryMiB ?? options.memory);
    const isSized = cores !== undefined || memoryMiB !== undefined;
    return {
      size: isSized ? shapeOf((cores ?? DEFAULT_CORES) * VCPUS_PER_CORE, memoryMiB ?? DEFAULT_MEMORY_MIB) : undefined,
      gpu: gpuOf(options.gpu),
    };
  },

  limits: (options, config) => ({
    lifetimeMs: positive(options.timeout ?? field(config, 'timeout') ?? options.timeoutMs ?? 5 * MINUTE_MS),
    idleMs: positive(options.idleTimeoutMs),
  }),

  follow(instance, lifecycle) {
    const sandbox = field(instance, 'sandbox');
    afterCall(sandbox, 'terminate', () => lifecycle().stop());
    followUses(sandbox, lifecycle, ['exec']);
  },
};
