import { post, REQUEST_TIMEOUT_MS, type Failure } from '../api.js';
import type { Settings } from '../options.js';
import { backgroundTimer, isWithin, withTimeout, type Timer } from '../time.js';
import { describeAnswer } from './answer.js';
import type { SandboxEvent } from './event.js';

const BATCH_SIZE = 100;
const SEND_INTERVAL_MS = 2_000;
const RETRY_DELAYS_MS = [250, 1_000, 4_000, 8_000];
const LAST_RETRY_DELAY_MS = 15_000;
const FLUSH_RETRY_DELAY_MS = 1_000;
const MAX_RETRY_AFTER_MS = 60_000;

/** A short outage is not worth a line in the app's log. */
const FAILURES_BEFORE_NOTICE = 3;

export interface Report {
  event: SandboxEvent;
  /** Its name in the spool, if it is there. */
  name: string | undefined;
  /** Whether it has left the waiting line, after which it can no longer be changed. */
  isTaken: boolean;
}

/** Why a report left the queue. Only an answer, which may be a rejection, means that it need not be sent again. */
export type Outcome = 'answered' | 'key_refused' | 'overflowed';

interface Batch {
  readonly reports: Report[];
  /** The position of the batch's first report, counted from the first report ever queued. */
  readonly position: number;
  readonly firstSentAt: number;
  /** Set while the batch waits for a retry: the earliest time at which a flush may try it. */
  retryableAt?: number | undefined;
}

interface Waiter {
  /** It waits for the reports before this position. */
  readonly position: number;
  /** Whether a caller is waiting, for whom retries come sooner. */
  readonly isFlush: boolean;
  done(): void;
}

/** Sends reports in the background, one batch at a time, and retries for as long as its bounded memory has room. */
export class ReportQueue {
  readonly #settings: Settings;
  readonly #isUrgent: () => boolean;
  readonly #settled: (report: Report, outcome: Outcome) => void;
  readonly #waiting: Report[] = [];
  readonly #waiters = new Set<Waiter>();
  #added = 0;
  /** Reports that overflowed with no copy in a spool, and that onError has not heard of. */
  #lost = 0;
  #failures = 0;
  /** The batch that is being sent or is waiting for a retry. */
  #batch: Batch | undefined;
  /** The timer of the next send. While a request is in flight, it fires when the request should be considered lost. */
  #nextSend: { timer: Timer; setAt: number; ms: number } | undefined;

  constructor(settings: Settings, isUrgent: () => boolean, settled: (report: Report, outcome: Outcome) => void) {
    this.#settings = settings;
    this.#isUrgent = isUrgent;
    this.#settled = settled;
  }

  get added(): number {
    return this.#added;
  }

  /** The position of the oldest report that is still in the queue. */
  get oldestPosition(): number {
    return this.#batch?.position ?? this.#added - this.#waiting.length;
  }

  add(report: Report): void {
    const oldest = this.#waiting.length >= this.#settings.maxQueuedReports ? this.#waiting.shift() : undefined;
    if (oldest) this.#overflow(oldest);
    this.#waiting.push(report);
    this.#added++;

    // Even a full batch is sent from a timer, so that sending never delays a create.
    const isDue = !this.#batch && this.#isDue() && this.#nextSend?.ms !== 0;
    if (isDue || this.#timerWasLost()) this.#sendIn(0);
    else if (!this.#nextSend) this.#sendIn(SEND_INTERVAL_MS);
  }

  /** Waits at most ms for the reports queued so far, and returns whether they have all left the queue. */
  async flush(ms: number): Promise<boolean> {
    const { waiter, finished } = this.#wait(true);
    await withTimeout(ms, finished);
    const timedOut = this.#waiters.delete(waiter);
    this.#reportLosses();
    return !timedOut;
  }

  /** Waits for the reports queued so far, with no limit, and without keeping the process alive. */
  drain(): Promise<void> {
    return this.#wait(false).finished;
  }

  #wait(isFlush: boolean): { waiter: Waiter; finished: Promise<void> } {
    const waiter: Waiter = { position: this.#added, isFlush, done: () => undefined };
    if (this.oldestPosition === this.#added) return { waiter, finished: Promise.resolve() };

    const finished = new Promise<void>((resolve) => {
      waiter.done = resolve;
    });
    this.#waiters.add(waiter);
    const retryableAt = isFlush ? this.#batch?.retryableAt : undefined;
    if (!this.#batch || this.#timerWasLost()) void this.#send();
    else if (retryableAt !== undefined) this.#sendIn(Math.max(0, retryableAt - Date.now()));
    return { waiter, finished };
  }

  async #send(): Promise<void> {
    this.#batch ??= this.#takeBatch();
    const batch = this.#batch;
    batch.retryableAt = undefined;
    this.#sendIn(2 * REQUEST_TIMEOUT_MS);
    const nextSend = this.#nextSend;
    const events = batch.reports.map(({ event }) => event);
    const result = await post(this.#settings, 'events', { events }, REQUEST_TIMEOUT_MS);
    if (this.#nextSend !== nextSend) return; // A later send has taken over. The server ignores repeats.

    // In each case onError comes last, as it may call back into this queue.
    if (result.ok) {
      this.#finish(batch, 'answered');
      for (const [code, message] of describeAnswer(events, result.data)) this.#settings.notify(code, message);
    } else if (result.retryable) {
      this.#retry(batch, result);
    } else {
      this.#giveUp(batch, result);
    }
    this.#reportLosses();
  }

  #takeBatch(): Batch {
    const position = this.oldestPosition;
    const reports = this.#waiting.splice(0, BATCH_SIZE);
    for (const report of reports) report.isTaken = true;
    return { position, reports, firstSentAt: Date.now() };
  }

  #retry(batch: Batch, { retryAfterMs = 0, problem, cause }: Failure): void {
    // The jitter keeps many processes from retrying at the same moment.
    const backoffMs = (RETRY_DELAYS_MS[this.#failures++] ?? LAST_RETRY_DELAY_MS) * (0.75 + Math.random() / 4);
    const atLeast = (ms: number) => Math.max(ms, Math.min(retryAfterMs, MAX_RETRY_AFTER_MS));
    const soonestMs = atLeast(Math.min(backoffMs, FLUSH_RETRY_DELAY_MS));

    // A batch that the server can never take must not hold the queue for good, so in a full queue it is the oldest that makes room.
    const isFull = this.#waiting.length >= this.#settings.maxQueuedReports;
    if (isFull) {
      for (const report of batch.reports) this.#overflow(report);
      this.#batch = undefined;
    }
    this.#batch ??= this.#takeBatch();
    this.#batch.retryableAt = Date.now() + soonestMs;
    this.#sendIn([...this.#waiters].some(({ isFlush }) => isFlush) ? soonestMs : atLeast(backoffMs));

    if (this.#failures !== FAILURES_BEFORE_NOTICE) return;
    this.#settings.notify('reports_delayed', `Reports are waiting, and will be sent again until they arrive: ${problem}`, cause);
  }

  #giveUp(batch: Batch, { status, problem, cause }: Failure): void {
    const outcome = status === 401 || status === 403 ? 'key_refused' : 'answered';
    this.#finish(batch, outcome);
    const lost = batch.reports.filter(({ name }) => outcome === 'answered' || !name).length;
    if (lost > 0) this.#reportDrop(lost, problem, cause);
    else this.#settings.notify('reports_delayed', `Reports are waiting in the spool: ${problem}`, cause);
  }

  #finish({ reports, firstSentAt }: Batch, outcome: Outcome): void {
    this.#batch = undefined;
    this.#failures = 0;
    clearTimeout(this.#nextSend?.timer);
    this.#nextSend = undefined;
    for (const report of reports) this.#settled(report, outcome);

    const oldest = this.oldestPosition;
    for (const waiter of this.#waiters) {
      if (waiter.position > oldest) continue;
      this.#waiters.delete(waiter);
      waiter.done();
    }
    // A report may have been added by an onError that one of the calls above led to.
    if (this.#waiting.length === 0 || (this.#batch as Batch | undefined)) return;

    if (this.#isDue() || this.#waiters.size > 0 || !isWithin(SEND_INTERVAL_MS, firstSentAt)) void this.#send();
    else this.#sendIn(firstSentAt + SEND_INTERVAL_MS - Date.now());
  }

  #isDue(): boolean {
    return this.#waiting.length >= Math.min(BATCH_SIZE, this.#settings.maxQueuedReports) || this.#isUrgent();
  }

  #overflow(report: Report): void {
    report.isTaken = true;
    if (!report.name) this.#lost++;
    this.#settled(report, 'overflowed');
  }

  #sendIn(ms: number): void {
    clearTimeout(this.#nextSend?.timer);
    this.#nextSend = { timer: backgroundTimer(ms, () => void this.#send()), setAt: Date.now(), ms };
  }

  /** An edge runtime cancels a request's timers and fetches when the request ends, without any notice. */
  #timerWasLost(): boolean {
    return this.#nextSend !== undefined && !isWithin(this.#nextSend.ms + SEND_INTERVAL_MS, this.#nextSend.setAt);
  }

  /** Overflows are reported as one count, so that an outage does not log a line for every sandbox. */
  #reportLosses(): void {
    const count = this.#lost;
    this.#lost = 0;
    if (count > 0) this.#reportDrop(count, `more than ${this.#settings.maxQueuedReports} were waiting, so the oldest made room`);
  }

  #reportDrop(count: number, problem: string, cause?: unknown): void {
    this.#settings.notify('reports_dropped', `Dropped ${count} ${count === 1 ? 'report' : 'reports'}: ${problem}`, cause);
  }
}
