import { shapeOf } from '../machine.js';
import { field, positive } from '../values.js';
import { isNodeOrPython, type Vendor } from './vendor.js';

const MIB_PER_VCPU = 2048;

/** Blaxel is sized and billed by memory alone. Its package ignores a `timeout` that was given to the factory. */
export const blaxel: Vendor = {
  honors: { envs: true, runtime: isNodeOrPython, timeout: true },

  machine(options, config) {
    const memory = Number(options.memory ?? field(config, 'memory'));
    return { size: shapeOf(memory / MIB_PER_VCPU, memory) };
  },

  limits: (options) => ({ lifetimeMs: positive(options.timeout) }),
};
