import { afterCall, followUses } from '../intercept.js';
import { shapeOf } from '../machine.js';
import { field, positive } from '../values.js';
import { arePortNumbers, isNodeOrPython, MINUTE_MS, type Vendor } from './vendor.js';

const MIB_PER_VCPU = 2048;

/** The package drops `envs` and `name`. */
export const vercel: Vendor = {
  honors: { ports: arePortNumbers, runtime: isNodeOrPython, templateId: true, timeout: true },

  sizing: {
    smallest: 'sm',
    largest: 'xl',
    options: ({ vcpus }) => ({ resources: { vcpus } }),
  },

  machine: ({ resources }) => ({ size: shapeOf(resources?.vcpus, Number(resources?.vcpus) * MIB_PER_VCPU) }),

  limits: (options, config) => ({ lifetimeMs: positive(options.timeout ?? field(config, 'timeout') ?? 5 * MINUTE_MS) }),

  follow(instance, lifecycle) {
    afterCall(instance, 'extendTimeout', ({ args }) => lifecycle().extendBy(positive(args[0]) ?? 0));
    afterCall(instance, 'stop', () => lifecycle().stop());
    followUses(instance, lifecycle, ['runCommand', 'writeFiles', 'mkDir']);
  },
};
