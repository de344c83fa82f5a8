import { field, positive } from '../values.js';
import { MINUTE_MS, type Vendor } from './vendor.js';

const UNIT_MS: Readonly<Record<string, number>> = { '': 1000, s: 1000, m: MINUTE_MS, h: 60 * MINUTE_MS };

/** sleepAfter is a number of seconds, or text such as "30m". */
function sleepAfterMs(value: unknown): number | undefined {
  const [, digits, unit = ''] = /^(\d+)([smh]?)$/.exec(String(value)) ?? [];
  return positive(Number(digits) * (UNIT_MS[unit] ?? 0));
}

/** A Cloudflare sandbox sleeps when idle, and the next call wakes it. Its `timeout` is that idle time. */
export const cloudflare: Vendor = {
  honors: { envs: true },

  limits(options, config) {
    // Through a bridge Worker the package passes on none of these settings, so the vendor's default applies.
    if (field(config, 'sandboxUrl')) return { idleMs: 10 * MINUTE_MS, wakesOnUse: true };
    if (field(config, 'sandboxOptions', 'keepAlive')) return {};
    const configured = sleepAfterMs(field(config, 'sandboxOptions', 'sleepAfter') ?? '10m');
    return { idleMs: positive(options.timeout ?? field(config, 'timeout')) ?? configured, wakesOnUse: true };
  },
};
