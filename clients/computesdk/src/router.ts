import { post, REQUEST_TIMEOUT_MS } from './api.js';
import type { Settings } from './options.js';
import type { SizeFields } from './sizes/classes.js';
import { isWithin, withTimeout } from './time.js';
import { normalize, listField, textField } from './values.js';

const PAUSE_AFTER_FAILURE_MS = 30_000;
const MAX_DECISION_ID_LENGTH = 128;

export interface Decision {
  id: string | undefined;
  /** One of the names that were asked about. */
  provider: string;
}

interface Call {
  startedAt: number;
  decision: Promise<Decision | undefined>;
  overdue: boolean;
}

/** Asks AutoPilot which provider to use, and caches the decisions. */
export class Router {
  readonly #settings: Settings;
  readonly #requestTimeoutMs: number;
  // Both maps are keyed by size and provider list. There are few such combinations, so neither needs eviction.
  readonly #cache = new Map<string, { decision: Decision; at: number }>();
  readonly #calls = new Map<string, Call>();
  #failedAt = -Infinity;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#requestTimeoutMs = Math.max(REQUEST_TIMEOUT_MS, settings.routeTimeoutMs);
  }

  /** Returns undefined when the caller should keep its own order. It never rejects. */
  async decide(providers: string[], size: SizeFields, signal?: AbortSignal): Promise<Decision | undefined> {
    const { apiKey, cacheTtlMs } = this.#settings;
    if (!apiKey) return undefined;

    const key = JSON.stringify([providers, size]);
    const cached = this.#cache.get(key);
    if (cached && isWithin(cacheTtlMs, cached.at)) return cached.decision;
    if (isWithin(PAUSE_AFTER_FAILURE_MS, this.#failedAt)) return undefined;

    let call = this.#calls.get(key);
    // An edge runtime abandons a call when the request that made it ends, so age decides whether one is still live.
    if (!call || !isWithin(this.#requestTimeoutMs, call.startedAt)) {
      call = { startedAt: Date.now(), decision: this.#request(key, providers, size), overdue: false };
      this.#calls.set(key, call);
    }
    return this.#waitFor(call, signal);
  }

  /** Creates that share a call share its deadline too, so a slow server delays only the first few. */
  async #waitFor(call: Call, signal?: AbortSignal): Promise<Decision | undefined> {
    if (call.overdue) return undefined;
    const remainingMs = Math.max(0, call.startedAt + this.#settings.routeTimeoutMs - Date.now());
    const inTime = await withTimeout(remainingMs, call.decision.then((decision) => ({ decision })), signal);
    if (!inTime && !signal?.aborted) this.#markOverdue(call);
    return inTime?.decision;
  }

  #markOverdue(call: Call): void {
    if (call.overdue) return;
    call.overdue = true;
    const { routeTimeoutMs, notify } = this.#settings;
    notify('route_slow', `No routing answer within ${routeTimeoutMs} ms. Using the list order until it comes.`);
  }

  async #request(key: string, providers: string[], size: SizeFields): Promise<Decision | undefined> {
    const result = await post(this.#settings, 'route', { providers, ...size }, this.#requestTimeoutMs);
    this.#calls.delete(key);

    const decision = result.ok ? readDecision(result.data, providers) : undefined;
    if (decision) {
      this.#cache.set(key, { decision, at: Date.now() });
    } else {
      this.#failedAt = Date.now();
      const { problem, cause } = result.ok ? { problem: 'the answer names none of the providers', cause: undefined } : result;
      const pause = `Using the list order for ${PAUSE_AFTER_FAILURE_MS / 1000} s`;
      this.#settings.notify('route_failed', `${pause}, because routing failed: ${problem}`, cause);
    }
    return decision;
  }
}

/** Only the head of the order matters, because a create with a size never goes on to a second provider. */
function readDecision(data: unknown, providers: string[]): Decision | undefined {
  const id = textField(data, 'decision_id');
  for (const name of listField(data, 'order')) {
    const provider = providers.find((asked) => typeof name === 'string' && normalize(asked) === normalize(name));
    if (provider) return { id: id && id.length <= MAX_DECISION_ID_LENGTH ? id : undefined, provider };
  }
  return undefined;
}
