import { readConnection, type Connection } from './connection.js';
import { notifier, type CostGraphError, type Notify } from './errors.js';
import type { Provider } from './provider.js';
import { MAX_TIMER_MS } from './time.js';

export interface CostGraphOptions<P extends Provider = Provider> {
  /** A key with the `sandbox:route` scope. With none, nothing is routed or reported. */
  apiKey: string | undefined;
  /** Your ComputeSDK providers, the baseline first. No two may share a name. */
  providers: readonly P[];
  /** The AutoPilot server. Default: `COSTGRAPH_BASE_URL`, else `http://127.0.0.1:8080`. */
  baseUrl?: string | URL | undefined;
  /** The organization's id, sent as `X-CostGraph-Tenant-ID`. */
  tenantId?: string | undefined;
  /** How long a create may wait for a routing answer. Default: 300. */
  routeTimeoutMs?: number | undefined;
  /** How long an answer serves later creates. Default: 300,000. */
  cacheTtlMs?: number | undefined;
  /** Used in place of the global fetch. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** Receives the problems that are kept away from sandbox calls. */
  onError?: ((error: CostGraphError) => unknown) | undefined;
  /** Whether an unsized create that fails may go on to the next provider. Default: true. */
  fallbackOnError?: boolean | undefined;
}

export interface Settings extends Connection {
  routeTimeoutMs: number;
  cacheTtlMs: number;
  fetch: NonNullable<CostGraphOptions['fetch']>;
  notify: Notify;
  fallbackOnError: boolean;
}

/** Fills in the defaults. A bad value is reported, not thrown, so that it cannot stop an app from starting. */
export function readSettings(options: CostGraphOptions): Settings {
  const notify = notifier(options.onError);
  return {
    ...readConnection(options, notify),
    routeTimeoutMs: Math.min(readDuration('routeTimeoutMs', options.routeTimeoutMs, 300, notify), MAX_TIMER_MS),
    cacheTtlMs: readDuration('cacheTtlMs', options.cacheTtlMs, 300_000, notify),
    // The global is looked up at each call, since tracing libraries replace it after start-up.
    fetch: options.fetch ?? ((url, init) => fetch(url, init)),
    notify,
    fallbackOnError: options.fallbackOnError !== false,
  };
}

/** Also accepts a numeric string, since the value may come from an environment variable. */
export function readDuration(name: string, given: unknown, fallback: number, notify: Notify): number {
  if (given === undefined || given === null || given === '') return fallback;
  const ms = typeof given === 'number' || typeof given === 'string' ? Number(given) : NaN;
  if (ms >= 0) return ms;
  notify('bad_option', `${name} must be a number of milliseconds, zero or more. Using ${fallback}.`);
  return fallback;
}
