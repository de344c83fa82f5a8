import { shapeOf, type Machine } from '../machine.js';
import { SHAPES, type Shape, type SizeClass } from '../sizes/classes.js';
import { field, positive, textField } from '../values.js';
import { MINUTE_MS, type Vendor } from './vendor.js';

const PRESETS: ReadonlyMap<string, Shape> = new Map([
  ['X_SMALL', { vcpus: 0.5, memoryMiB: 1024 }],
  ['SMALL', SHAPES.sm],
  ['MEDIUM', SHAPES.md],
  ['LARGE', { vcpus: 2, memoryMiB: 8192 }],
  ['X_LARGE', { vcpus: 4, memoryMiB: 16384 }],
  ['XX_LARGE', { vcpus: 8, memoryMiB: 32768 }],
]);

const PRESET_OF: Partial<Record<SizeClass, string>> = { sm: 'SMALL', md: 'MEDIUM' };

function requestedSize(parameters: unknown): Machine['size'] {
  const preset = textField(parameters, 'resource_size_request');
  if (preset !== 'CUSTOM_SIZE') return PRESETS.get(preset) ?? preset;
  return shapeOf(field(parameters, 'custom_cpu_cores'), Number(field(parameters, 'custom_gb_memory')) * 1024) ?? preset;
}

export const runloop: Vendor = {
  honors: {
    envs: true,
    name: true,
    templateId: (value) => typeof value === 'string' && /^(bpt|snp)_/.test(value),
    timeout: true,
  },

  sizing: {
    smallest: 'sm',
    options: ({ vcpus, memoryMiB }, size) => ({
      launch_parameters: PRESET_OF[size]
        ? { resource_size_request: PRESET_OF[size] }
        : // The vendor reads custom_gb_memory, although ComputeSDK's types say custom_memory_gb.
          { resource_size_request: 'CUSTOM_SIZE', custom_cpu_cores: vcpus, custom_gb_memory: memoryMiB / 1024 },
    }),
  },

  machine: (options) => ({ size: requestedSize(options.launch_parameters) }),

  limits({ launch_parameters: parameters, timeout }, config) {
    const seconds = parameters?.keep_alive_time_seconds;
    return {
      lifetimeMs: positive(seconds === undefined ? (timeout ?? field(config, 'timeout') ?? 30 * MINUTE_MS) : seconds * 1000),
      idleMs: positive(Number(field(parameters, 'after_idle', 'idle_time_seconds')) * 1000),
    };
  },
};
