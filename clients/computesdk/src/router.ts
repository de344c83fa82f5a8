import { post, REQUEST_TIMEOUT_MS } from './api.js';
import { BoundedMap } from './bounded-map.js';
import type { MachineFields } from './machine.js';
import type { Settings } from './options.js';
import type { Tags } from './reports/tags.js';
import { isWithin, withTimeout } from './time.js';
import { field, normalize, listField, textField } from './values.js';

const PAUSE_AFTER_FAILURE_MS = 30_000;
const MAX_ID_LENGTH = 128;

export interface Question {
  /** The baseline comes first. */
  providers: string[];
  machine: MachineFields;
  tags: Tags | undefined;
}

export interface Decision {
  id: string | undefined;
  /** One of the names that were asked about. */
  provider: string;
  /** An admission under a blocking budget belongs to the one create that asked for it. */
  isBudgeted: boolean;
  reservationId: string | undefined;
  /** The name of the budget that has no room. */
  refusedBy: string | undefined;
}

interface Call {
  startedAt: number;
  tags: Tags | undefined;
  decision: Promise<Decision | undefined>;
  overdue: boolean;
}

/** Asks AutoPilot where a sandbox may start, and caches the decisions for as long as no budget can refuse one. */
export class Router {
  readonly #settings: Settings;
  readonly #requestTimeoutMs: number;
  readonly #unused: (decision: Decision) => void;
  // Both are keyed by provider list and machine.
  #cache = new BoundedMap<{ decision: Decision; at: number }>();
  readonly #sharedCalls = new Map<string, Call>();
  #failedAt = -Infinity;
  #isBudgeted = false;
  /** Counts the answers under a budget, so that a slow answer from before them can be recognized. */
  #budgetedAnswers = 0;
  #isSlow = false;

  /** `unused` gets each decision that came after its create had stopped waiting. */
  constructor(settings: Settings, unused: (decision: Decision) => void) {
    this.#settings = settings;
    this.#requestTimeoutMs = Math.max(REQUEST_TIMEOUT_MS, settings.routeTimeoutMs);
    this.#unused = unused;
  }

  /** Whether the latest answer said that the organization has a blocking budget. */
  get isBudgeted(): boolean {
    return this.#isBudgeted;
  }

  /** Returns undefined when the caller should keep its own order. It never rejects. */
  async decide(question: Question, signal?: AbortSignal): Promise<Decision | undefined> {
    const { apiKey, cacheTtlMs, routeTimeoutMs } = this.#settings;
    if (!apiKey) return undefined;

    const key = JSON.stringify([question.providers, question.machine]);
    const cached = this.#cache.get(key);
    if (cached && isWithin(cacheTtlMs, cached.at)) return cached.decision;
    if (isWithin(PAUSE_AFTER_FAILURE_MS, this.#failedAt)) return undefined;

    const deadline = Date.now() + routeTimeoutMs;
    const shared = this.#isBudgeted ? undefined : this.#sharedCalls.get(key);
    // An edge runtime abandons a call when the request that made it ends, so age decides whether one is still live.
    if (shared && isWithin(this.#requestTimeoutMs, shared.startedAt)) {
      // Creates that share a call share its deadline too, so a slow server delays only the first few.
      const decision = await this.#waitFor(shared, shared.startedAt + routeTimeoutMs, signal);
      // A refusal reserves nothing, so it holds for any create with the same tags, which may have no time left to ask for itself.
      const isRefusedToo = decision?.refusedBy !== undefined && JSON.stringify(shared.tags) === JSON.stringify(question.tags);
      if (!decision?.isBudgeted || isRefusedToo) return decision;
    }

    const call = { startedAt: Date.now(), tags: question.tags, decision: this.#request(key, question), overdue: false };
    if (!this.#isBudgeted) this.#sharedCalls.set(key, call);
    const decision = await this.#waitFor(call, deadline, signal);
    if (!decision) void call.decision.then((late) => late && this.#unused(late));
    return decision;
  }

  async #waitFor(call: Call, deadline: number, signal?: AbortSignal): Promise<Decision | undefined> {
    if (call.overdue) return undefined;
    const inTime = await withTimeout(Math.max(0, deadline - Date.now()), call.decision.then((decision) => ({ decision })), signal);
    if (inTime) {
      this.#isSlow = false;
    } else if (!signal?.aborted) {
      call.overdue = true;
      this.#reportSlowness();
    }
    return inTime?.decision;
  }

  /** Under a budget each create has its own call, so a slow spell is told once and not for each. */
  #reportSlowness(): void {
    if (this.#isSlow) return;
    this.#isSlow = true;
    const { routeTimeoutMs, notify } = this.#settings;
    notify('route_slow', `No routing answer within ${routeTimeoutMs} ms. Using the list order, with no check of budgets, until it comes.`);
  }

  async #request(key: string, { providers, machine, tags }: Question): Promise<Decision | undefined> {
    const budgetedBefore = this.#budgetedAnswers;
    const result = await post(this.#settings, 'route', { providers, ...machine, metadata: tags }, this.#requestTimeoutMs);
    this.#sharedCalls.delete(key);

    const decision = result.ok ? readDecision(result.data, providers) : undefined;
    if (!decision) {
      this.#fail(result.ok ? { problem: 'the answer names none of the providers' } : result);
    } else if (decision.isBudgeted) {
      this.#isBudgeted = true;
      this.#budgetedAnswers++;
      this.#cache = new BoundedMap();
    } else if (this.#budgetedAnswers === budgetedBefore) {
      this.#isBudgeted = false;
      this.#cache.set(key, { decision, at: Date.now() });
    }
    return decision;
  }

  #fail({ problem, cause, status }: { problem: string; cause?: unknown; status?: number }): void {
    const { notify } = this.#settings;
    if (status === 400) {
      // A 400 is about one create's input, and must not switch off the routing and budgets of the others.
      notify('route_failed', `Using the list order for this create: ${problem}`);
    } else if (!isWithin(PAUSE_AFTER_FAILURE_MS, this.#failedAt)) {
      this.#failedAt = Date.now();
      const pause = `Using the list order for ${PAUSE_AFTER_FAILURE_MS / 1000} s, with no check of budgets`;
      notify('route_failed', `${pause}, because routing failed: ${problem}`, cause);
    }
  }
}

/** Only the head of the order matters, because a create with a size never goes on to a second provider. */
function readDecision(data: unknown, providers: string[]): Decision | undefined {
  const provider = listField(data, 'order')
    .map((name) => providers.find((asked) => typeof name === 'string' && normalize(asked) === normalize(name)))
    .find(Boolean);
  if (!provider) return undefined;

  const isRefused = field(data, 'reason') === 'budget_exceeded';
  return {
    id: readId(data, 'decision_id'),
    provider,
    isBudgeted: isRefused || field(data, 'enforced_budget') === true,
    reservationId: readId(data, 'reservation_id'),
    refusedBy: isRefused ? textField(data, 'budget_name') : undefined,
  };
}

function readId(data: unknown, name: string): string | undefined {
  const id = textField(data, name);
  return id && id.length <= MAX_ID_LENGTH ? id : undefined;
}
