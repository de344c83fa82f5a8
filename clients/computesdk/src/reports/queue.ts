import { post, REQUEST_TIMEOUT_MS, type Failure } from '../api.js';
import type { Settings } from '../options.js';
import { backgroundTimer, isWithin, withTimeout, type Timer } from '../time.js';
import { field, listField, textField } from '../values.js';
import type { SandboxEvent } from './event.js';

const CAPACITY = 10_000;
const BATCH_SIZE = 100;
const SEND_INTERVAL_MS = 2_000;
const RETRY_DELAYS_MS = [250, 1_000, 4_000];
const MAX_RETRY_DELAY_MS = 30_000;

interface Batch {
  readonly events: SandboxEvent[];
  /** The position of the batch's first report, counted from the first report ever queued. */
  readonly position: number;
  readonly firstSentAt: number;
  retries: number;
}

interface Flush {
  /** The flush waits for the reports before this position. */
  readonly position: number;
  done(): void;
}

/** Sends reports in the background, one batch at a time, in bounded memory. */
export class ReportQueue {
  readonly #settings: Settings;
  readonly #waiting: SandboxEvent[] = [];
  readonly #flushes = new Set<Flush>();
  #added = 0;
  #overflowed = 0;
  /** The batch that is being sent or is waiting for a retry. */
  #batch: Batch | undefined;
  /** The timer of the next send. While a request is in flight, it fires when the request should be considered lost. */
  #nextSend: { timer: Timer; setAt: number; ms: number } | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  add(event: SandboxEvent): void {
    if (!this.#settings.apiKey) return;
    if (this.#waiting.length === CAPACITY) {
      this.#waiting.shift();
      this.#overflowed++;
    }
    this.#waiting.push(event);
    this.#added++;

    // Even a full batch is sent from a timer, so that sending never delays a create.
    if (!this.#nextSend) this.#sendIn(SEND_INTERVAL_MS);
    else if (this.#timerWasLost() || (!this.#batch && this.#waiting.length === BATCH_SIZE)) this.#sendIn(0);
  }

  async flush(ms: number): Promise<void> {
    const position = this.#added;
    if (this.#oldestPosition() === position) return;

    const flush: Flush = { position, done: () => undefined };
    const finished = new Promise<void>((resolve) => {
      flush.done = resolve;
    });
    this.#flushes.add(flush);
    if (!this.#batch || this.#timerWasLost()) void this.#send();
    await withTimeout(ms, finished);
    this.#flushes.delete(flush);
    this.#reportOverflow();
  }

  async #send(): Promise<void> {
    this.#batch ??= this.#takeBatch();
    const batch = this.#batch;
    this.#sendIn(2 * REQUEST_TIMEOUT_MS);
    const nextSend = this.#nextSend;
    const result = await post(this.#settings, 'events', { events: batch.events }, REQUEST_TIMEOUT_MS);
    if (this.#nextSend !== nextSend) return; // A later send has taken over. The server ignores repeats.

    const retryIn = result.ok ? undefined : retryDelay(result, batch.retries);
    if (!result.ok) batch.retries++;
    if (retryIn === undefined) this.#finish(batch);
    else this.#sendIn(retryIn);

    // onError comes last, as it may call back into this queue.
    this.#reportOverflow();
    if (result.ok) this.#reportRejections(batch, result.data);
    else if (retryIn === undefined) this.#reportDrop(batch.events.length, result.problem, result.cause);
  }

  #takeBatch(): Batch {
    const position = this.#oldestPosition();
    return { position, events: this.#waiting.splice(0, BATCH_SIZE), firstSentAt: Date.now(), retries: 0 };
  }

  #finish({ firstSentAt }: Batch): void {
    this.#batch = undefined;
    clearTimeout(this.#nextSend?.timer);
    this.#nextSend = undefined;

    const oldest = this.#oldestPosition();
    for (const flush of this.#flushes) {
      if (flush.position > oldest) continue;
      this.#flushes.delete(flush);
      flush.done();
    }
    if (this.#waiting.length === 0) return;

    const due = this.#waiting.length >= BATCH_SIZE || this.#flushes.size > 0 || !isWithin(SEND_INTERVAL_MS, firstSentAt);
    if (due) void this.#send();
    else this.#sendIn(firstSentAt + SEND_INTERVAL_MS - Date.now());
  }

  /** The position of the oldest report that is neither sent nor dropped. */
  #oldestPosition(): number {
    return this.#batch?.position ?? this.#added - this.#waiting.length;
  }

  #sendIn(ms: number): void {
    clearTimeout(this.#nextSend?.timer);
    this.#nextSend = { timer: backgroundTimer(ms, () => void this.#send()), setAt: Date.now(), ms };
  }

  /** An edge runtime cancels a request's timers and fetches when the request ends, without any notice. */
  #timerWasLost(): boolean {
    return this.#nextSend !== undefined && !isWithin(this.#nextSend.ms + SEND_INTERVAL_MS, this.#nextSend.setAt);
  }

  #reportRejections({ events }: Batch, data: unknown): void {
    for (const rejection of listField(data, 'rejected').slice(0, events.length)) {
      const index = field(rejection, 'index');
      const event = typeof index === 'number' ? events[index] : undefined;
      const subject = event ? `the "${event.type}" report for ${event.provider} ${textField(event, 'sandbox_id')}` : 'a report';
      this.#settings.notify('report_rejected', `AutoPilot rejected ${subject.trim()}: ${textField(rejection, 'message')}`);
    }
  }

  /** Overflows are reported as one count, so that an outage does not log a line for every sandbox. */
  #reportOverflow(): void {
    const count = this.#overflowed;
    this.#overflowed = 0;
    if (count > 0) this.#reportDrop(count, `more than ${CAPACITY} were waiting, so the oldest made room`);
  }

  #reportDrop(count: number, problem: string, cause?: unknown): void {
    this.#settings.notify('reports_dropped', `Dropped ${count} ${count === 1 ? 'report' : 'reports'}: ${problem}`, cause);
  }
}

/** Returns undefined when the batch should be dropped. The jitter keeps many processes from retrying at the same moment. */
function retryDelay({ retryable, retryAfterMs = 0 }: Failure, retries: number): number | undefined {
  const delay = retryable ? RETRY_DELAYS_MS[retries] : undefined;
  if (delay === undefined) return undefined;
  return Math.min(Math.max(delay * (0.75 + Math.random() / 4), retryAfterMs), MAX_RETRY_DELAY_MS);
}
