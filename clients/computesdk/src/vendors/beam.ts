import { afterCall, followUses } from '../intercept.js';
import { gpuOf, shapeOf } from '../machine.js';
import { field, positive } from '../values.js';
import { isNodeOrPython, MINUTE_MS, type Vendor } from './vendor.js';

const DEFAULT_MEMORY_MIB = 128;
const UNITS: Readonly<Record<string, number>> = { m: 0.001, mi: 1, gb: 1000, gi: 1024 };

/** Beam takes a number of cores or MiB, or text such as "500m" or "4Gi". */
function quantity(value: unknown): number | undefined {
  const [, digits, unit = ''] = (typeof value === 'string' && /^(\d+)(m|mi|gb|gi)$/i.exec(value)) || [];
  return positive(digits ? Number(digits) * (UNITS[unit.toLowerCase()] ?? 1) : value);
}

/** Beam's `timeout` is how long an idle sandbox is kept, and its `name` is that of an app. */
export const beam: Vendor = {
  honors: { envs: true, gpu: true, image: (value) => typeof value === 'object', runtime: isNodeOrPython },

  sizing: {
    largest: 'xl',
    options: ({ vcpus, memoryMiB }) => ({ cpu: vcpus, memory: memoryMiB }),
  },

  machine(options) {
    const cpu = quantity(options.cpu);
    const memory = quantity(options.memory);
    return {
      size: (cpu ?? memory) ? shapeOf(cpu ?? 1, memory ?? DEFAULT_MEMORY_MIB) : undefined,
      gpu: gpuOf(options.gpu, options.gpuCount),
    };
  },

  limits(options, config) {
    const keepWarmMs = options.keepWarmSeconds === undefined ? 5 * MINUTE_MS : Number(options.keepWarmSeconds) * 1000;
    return { idleMs: positive(options.timeout ?? field(config, 'timeout') ?? keepWarmMs) };
  },

  follow(instance, lifecycle) {
    afterCall(instance, 'updateTtl', ({ args }) => lifecycle().idleFor(positive(Number(args[0]) * 1000)));
    afterCall(instance, 'terminate', () => lifecycle().stop());
    followUses(instance, lifecycle, ['exec', 'execShell', 'runCode']);
    followUses(field(instance, 'fs'), lifecycle);
  },
};
