import { readConnection, type Connection } from './connection.js';
import { notifier, type CostGraphError, type Notify } from './errors.js';
import type { Provider } from './provider.js';
import type { Spool } from './reports/spool.js';
import { MAX_TIMER_MS } from './time.js';
import { field, normalize, positive } from './values.js';

const DEFAULT_QUEUED_REPORTS = 10_000;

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
  /** The names of create options that your sandboxes can do without, and that therefore never keep one from moving. */
  safeToLose?: readonly string[] | undefined;
  /** Keeps reports through a crash. See `fileSpool` in `@costgraph/computesdk/node`. */
  spool?: Spool | undefined;
  /** How many reports may wait in memory. Default: 10,000. */
  maxQueuedReports?: number | undefined;
  /** Whether to destroy this process's sandboxes when a budget with the action `stop` is exceeded. Default: false. */
  stopOverBudget?: boolean | undefined;
}

export interface Settings extends Connection {
  routeTimeoutMs: number;
  cacheTtlMs: number;
  fetch: NonNullable<CostGraphOptions['fetch']>;
  notify: Notify;
  fallbackOnError: boolean;
  safeToLose: string[];
  spool: Spool | undefined;
  maxQueuedReports: number;
  stopOverBudget: boolean;
}

/** Fills in the defaults. A bad value is reported, not thrown, so that it cannot stop an app from starting. */
export function readSettings(options: CostGraphOptions): Settings {
  const notify = notifier(options.onError);
  const settings: Settings = {
    ...readConnection(options, notify),
    routeTimeoutMs: Math.min(readDuration('routeTimeoutMs', options.routeTimeoutMs, 300, notify), MAX_TIMER_MS),
    cacheTtlMs: readDuration('cacheTtlMs', options.cacheTtlMs, 300_000, notify),
    // The global is looked up at each call, since tracing libraries replace it after start-up.
    fetch: options.fetch ?? ((url, init) => fetch(url, init)),
    notify,
    fallbackOnError: readSwitch('fallbackOnError', options.fallbackOnError, true, notify),
    safeToLose: readNames(options.safeToLose, notify),
    spool: readSpool(options.spool, notify),
    maxQueuedReports: readQueueLimit(options.maxQueuedReports, notify),
    stopOverBudget: readSwitch('stopOverBudget', options.stopOverBudget, false, notify),
  };
  checkSpelling(options, settings);
  return settings;
}

/** Also accepts the names in one string, since the value may come from an environment variable. */
function readNames(given: unknown, notify: Notify): string[] {
  const names: unknown = typeof given === 'string' ? given.split(/[\s,]+/) : (given ?? []);
  if (Array.isArray(names) && names.every((name) => typeof name === 'string')) return names.map((name) => name.trim());
  notify('bad_option', 'safeToLose must be a list of names of create options. Using none.');
  return [];
}

function readSpool(given: unknown, notify: Notify): Spool | undefined {
  if (!given || typeof field(given, 'open') === 'function') return (given || undefined) as Spool | undefined;
  notify('bad_option', 'spool must be fileSpool(folder), from @costgraph/computesdk/node. Reports are kept only in memory.');
  return undefined;
}

function readQueueLimit(given: unknown, notify: Notify): number {
  const limit = positive(isUnset(given) ? DEFAULT_QUEUED_REPORTS : given);
  if (!limit) notify('bad_option', `maxQueuedReports must be a number above zero. Using ${DEFAULT_QUEUED_REPORTS}.`);
  return Math.ceil(limit ?? DEFAULT_QUEUED_REPORTS);
}

/** Also accepts text, since the value may come from an environment variable, where "false" would be truthy. */
function readSwitch(name: string, given: unknown, fallback: boolean, notify: Notify): boolean {
  if (isUnset(given)) return fallback;
  const text = normalize(String(given));
  if (['true', '1', 'yes', 'on'].includes(text)) return true;
  if (['false', '0', 'no', 'off'].includes(text)) return false;
  notify('bad_option', `${name} must be true or false. Using ${String(fallback)}.`);
  return fallback;
}

/** A setting whose name is in the wrong case, such as baseURL, would otherwise be ignored without a word. */
function checkSpelling(options: object, settings: Settings): void {
  const names = Object.keys(settings);
  for (const given of Object.keys(options)) {
    const meant = names.find((name) => name !== given && normalize(name) === normalize(given));
    if (meant) settings.notify('bad_option', `${given} is ignored. It is spelled ${meant}.`);
  }
}

function isUnset(given: unknown): boolean {
  return given === undefined || given === null || given === '';
}

/** Also accepts a numeric string, since the value may come from an environment variable. */
export function readDuration(name: string, given: unknown, fallback: number, notify: Notify): number {
  if (isUnset(given)) return fallback;
  const ms = typeof given === 'number' || typeof given === 'string' ? Number(given) : NaN;
  if (ms >= 0) return ms;
  notify('bad_option', `${name} must be a number of milliseconds, zero or more. Using ${fallback}.`);
  return fallback;
}
