import { shapeOf } from '../machine.js';
import { field } from '../values.js';
import { isText, MINUTE_MS, type Vendor } from './vendor.js';

/** The package takes its size from the factory alone, and always sets a deadline of an hour. */
export const namespace: Vendor = {
  honors: { envs: true, image: isText },

  machine(_options, config) {
    const vcpus = field(config, 'virtualCpu');
    const memory = field(config, 'memoryMegabytes');
    return { size: (vcpus ?? memory) ? shapeOf(vcpus ?? 2, memory ?? 4096) : undefined };
  },

  limits: () => ({ lifetimeMs: 60 * MINUTE_MS }),
};
