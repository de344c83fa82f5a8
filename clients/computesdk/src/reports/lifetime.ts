import type { WrappedProvider } from '../wrapped-provider.js';
import type { CreateOptions } from '../provider.js';
import { field } from '../values.js';

const MINUTE_MS = 60_000;
const YEAR_MS = 365 * 24 * 60 * MINUTE_MS;

/** How long the provider lets this sandbox live, or undefined if it sets no end that we know of. */
export function lifetimeMs(member: WrappedProvider, options: CreateOptions): number | undefined {
  const ms = providerLifetime(member, options);
  return typeof ms === 'number' && ms > 0 && ms <= YEAR_MS ? ms : undefined;
}

function providerLifetime(member: WrappedProvider, options: CreateOptions): unknown {
  // A timeout given to the factory, as in e2b({ timeout }), replaces the default, and only the manager's config shows it.
  const timeout = options.timeout ?? field(member.sandboxes, 'config', 'timeout');
  // The vendors' own options pass through ComputeSDK, and each package ranks them differently.
  switch (member.key) {
    case 'e2b':
      return field(options, 'timeoutMs') ?? timeout ?? 5 * MINUTE_MS;
    case 'modal':
      return timeout ?? field(options, 'timeoutMs') ?? 5 * MINUTE_MS;
    case 'vercel':
      return timeout ?? 5 * MINUTE_MS;
    case 'runloop': {
      const seconds = options.launch_parameters?.keep_alive_time_seconds;
      return seconds === undefined ? (timeout ?? 30 * MINUTE_MS) : seconds * 1000;
    }
    case 'namespace':
      return 60 * MINUTE_MS;
    default:
      return undefined;
  }
}
