import { afterCall, followUses } from '../intercept.js';
import { shapeOf } from '../machine.js';
import { field, invoke, positive } from '../values.js';
import { MINUTE_MS, type Vendor } from './vendor.js';

const DEFAULT_TIMEOUT_MS = 5 * MINUTE_MS;

/** E2B has no sizing, because its sizes belong to templates. */
export const e2b: Vendor = {
  honors: { envs: true, templateId: true, timeout: true },

  limits: (options, config) => ({
    lifetimeMs: positive(options.timeoutMs ?? options.timeout ?? field(config, 'timeout') ?? DEFAULT_TIMEOUT_MS),
    wakesOnUse: field(options.lifecycle, 'autoResume') === true,
  }),

  async lookUpSize(instance) {
    const info = await invoke(instance, 'getInfo');
    return shapeOf(field(info, 'cpuCount'), field(info, 'memoryMB'));
  },

  // getById connects, which resumes a paused sandbox and gives it at least the default time. Another process may have given it more.
  async fetched(instance, lifecycle) {
    const endAt = field(await Promise.resolve(invoke(instance, 'getInfo')).catch(() => undefined), 'endAt');
    if (endAt instanceof Date) lifecycle.resume(endAt.getTime() - Date.now());
    else if (lifecycle.knowsLimits) lifecycle.resume(DEFAULT_TIMEOUT_MS);
  },

  follow(instance, lifecycle) {
    afterCall(instance, 'setTimeout', ({ args }) => lifecycle().endIn(positive(args[0])));
    afterCall(instance, 'connect', ({ args }) => lifecycle().resume(positive(field(args[0], 'timeoutMs')) ?? DEFAULT_TIMEOUT_MS));
    afterCall(instance, 'pause', () => lifecycle().pause());
    afterCall(instance, 'betaPause', () => lifecycle().pause());
    afterCall(instance, 'kill', () => lifecycle().stop());
    followUses(field(instance, 'commands'), lifecycle);
    followUses(field(instance, 'files'), lifecycle);
  },
};
