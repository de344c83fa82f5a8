import { post, REQUEST_TIMEOUT_MS } from './api.js';
import type { Settings } from './options.js';
import type { SizeFields } from './sizes/classes.js';
import { isWithin, waitUpTo } from './time.js';
import { fold, listField, textField } from './values.js';

const PAUSE_AFTER_FAILURE_MS = 30_000;
const LONGEST_DECISION_ID = 128;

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

/** Asks AutoPilot which provider to use, as seldom as it can. */
export class Router {
  readonly #settings: Settings;
  readonly #requestTimeoutMs: number;
  // Both are keyed by size and provider list, of which one set of providers has only a few.
  readonly #answers = new Map<string, { decision: Decision; at: number }>();
  readonly #calls = new Map<string, Call>();
  #failedAt = -Infinity;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#requestTimeoutMs = Math.max(REQUEST_TIMEOUT_MS, settings.routeTimeoutMs);
  }

  /** Gives undefined when the caller should keep its own order. It never rejects. */
  async decide(providers: string[], size: SizeFields, signal?: AbortSignal): Promise<Decision | undefined> {
    const { apiKey, cacheTtlMs } = this.#settings;
    if (!apiKey) return undefined;

    const key = JSON.stringify([providers, size]);
    const answer = this.#answers.get(key);
    if (answer && isWithin(cacheTtlMs, answer.at)) return answer.decision;
    if (isWithin(PAUSE_AFTER_FAILURE_MS, this.#failedAt)) return undefined;

    let call = this.#calls.get(key);
    // An edge runtime abandons a call when the request that made it ends, so age decides whether one is still live.
    if (!call || !isWithin(this.#requestTimeoutMs, call.startedAt)) {
      call = { startedAt: Date.now(), decision: this.#ask(key, providers, size), overdue: false };
      this.#calls.set(key, call);
    }
    return this.#waitFor(call, signal);
  }

  /** Creates that share a call share its deadline too, so a slow server delays only the first few. */
  async #waitFor(call: Call, signal?: AbortSignal): Promise<Decision | undefined> {
    if (call.overdue) return undefined;
    const remainingMs = Math.max(0, call.startedAt + this.#settings.routeTimeoutMs - Date.now());
    const inTime = await waitUpTo(remainingMs, call.decision.then((decision) => ({ decision })), signal);
    if (!inTime && !signal?.aborted) this.#markOverdue(call);
    return inTime?.decision;
  }

  #markOverdue(call: Call): void {
    if (call.overdue) return;
    call.overdue = true;
    const { routeTimeoutMs, notify } = this.#settings;
    notify('route_slow', `No routing answer within ${routeTimeoutMs} ms. Using the list order until it comes.`);
  }

  async #ask(key: string, providers: string[], size: SizeFields): Promise<Decision | undefined> {
    const reply = await post(this.#settings, 'route', { providers, ...size }, this.#requestTimeoutMs);
    this.#calls.delete(key);

    const decision = reply.ok ? readDecision(reply.data, providers) : undefined;
    if (decision) {
      this.#answers.set(key, { decision, at: Date.now() });
    } else {
      this.#failedAt = Date.now();
      const { problem, cause } = reply.ok ? { problem: 'the answer names none of the providers', cause: undefined } : reply;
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
    const provider = providers.find((asked) => typeof name === 'string' && fold(asked) === fold(name));
    if (provider) return { id: id && id.length <= LONGEST_DECISION_ID ? id : undefined, provider };
  }
  return undefined;
}
