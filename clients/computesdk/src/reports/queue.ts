import { post, REQUEST_TIMEOUT_MS, type Failure } from '../api.js';
import type { Settings } from '../options.js';
import { backgroundTimer, isWithin, waitUpTo, type Timer } from '../time.js';
import { field, listField, textField } from '../values.js';
import type { SandboxEvent } from './event.js';

const CAPACITY = 10_000;
const BATCH_SIZE = 100;
const SEND_INTERVAL_MS = 2_000;
const RETRY_DELAYS_MS = [250, 1_000, 4_000];
const LONGEST_RETRY_DELAY_MS = 30_000;

interface Batch {
  readonly events: SandboxEvent[];
  /** How many reports were ever queued before its first. */
  readonly position: number;
  readonly firstSentAt: number;
  retries: number;
}

interface Flush {
  /** It waits for the reports before this position. */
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
  /** Being sent, or waiting for a retry. */
  #batch: Batch | undefined;
  /** The next send. While a request is out, this is the time at which to take it for lost. */
  #alarm: { timer: Timer; setAt: number; ms: number } | undefined;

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

    // Even a full batch goes by timer, which keeps the work of sending off the create's path.
    if (!this.#alarm) this.#sendIn(SEND_INTERVAL_MS);
    else if (this.#alarmWasLost() || (!this.#batch && this.#waiting.length === BATCH_SIZE)) this.#sendIn(0);
  }

  async flush(ms: number): Promise<void> {
    const position = this.#added;
    if (this.#oldestPosition() === position) return;

    const flush: Flush = { position, done: () => undefined };
    const finished = new Promise<void>((resolve) => (flush.done = resolve));
    this.#flushes.add(flush);
    if (!this.#batch || this.#alarmWasLost()) void this.#send();
    await waitUpTo(ms, finished);
    this.#flushes.delete(flush);
    this.#reportOverflow();
  }

  async #send(): Promise<void> {
    const batch = (this.#batch ??= this.#takeBatch());
    this.#sendIn(2 * REQUEST_TIMEOUT_MS);
    const alarm = this.#alarm;
    const reply = await post(this.#settings, 'events', { events: batch.events }, REQUEST_TIMEOUT_MS);
    if (this.#alarm !== alarm) return; // A later send has taken over. The server ignores repeats.

    const retryIn = reply.ok ? undefined : retryDelay(reply, batch.retries++);
    if (retryIn === undefined) this.#finish(batch);
    else this.#sendIn(retryIn);

    // onError comes last, as it may call back into this queue.
    this.#reportOverflow();
    if (reply.ok) this.#reportRejections(batch, reply.data);
    else if (retryIn === undefined) this.#reportDrop(batch.events.length, reply.problem, reply.cause);
  }

  #takeBatch(): Batch {
    const position = this.#oldestPosition();
    return { position, events: this.#waiting.splice(0, BATCH_SIZE), firstSentAt: Date.now(), retries: 0 };
  }

  #finish({ firstSentAt }: Batch): void {
    this.#batch = undefined;
    clearTimeout(this.#alarm?.timer);
    this.#alarm = undefined;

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
    clearTimeout(this.#alarm?.timer);
    this.#alarm = { timer: backgroundTimer(ms, () => void this.#send()), setAt: Date.now(), ms };
  }

  /** An edge runtime cancels a request's timers and fetches when the request ends, and tells nobody. */
  #alarmWasLost(): boolean {
    return this.#alarm !== undefined && !isWithin(this.#alarm.ms + SEND_INTERVAL_MS, this.#alarm.setAt);
  }

  #reportRejections({ events }: Batch, data: unknown): void {
    for (const rejection of listField(data, 'rejected').slice(0, events.length)) {
      const index = field(rejection, 'index');
      const event = typeof index === 'number' ? events[index] : undefined;
      const subject = event ? `the "${event.type}" report for ${event.provider} ${textField(event, 'sandbox_id')}` : 'a report';
      this.#settings.notify('report_rejected', `AutoPilot rejected ${subject.trim()}: ${textField(rejection, 'message')}`);
    }
  }

  /** Counted and told together, so that an outage does not log a line for every sandbox. */
  #reportOverflow(): void {
    const count = this.#overflowed;
    this.#overflowed = 0;
    if (count > 0) this.#reportDrop(count, `more than ${CAPACITY} were waiting, so the oldest made room`);
  }

  #reportDrop(count: number, problem: string, cause?: unknown): void {
    this.#settings.notify('reports_dropped', `Dropped ${count} ${count === 1 ? 'report' : 'reports'}: ${problem}`, cause);
  }
}

/** Undefined means give up. The jitter keeps many processes from coming back at the same moment. */
function retryDelay({ retryable, retryAfterMs = 0 }: Failure, retries: number): number | undefined {
  const delay = retryable ? RETRY_DELAYS_MS[retries] : undefined;
  if (delay === undefined) return undefined;
  return Math.min(Math.max(delay * (0.75 + Math.random() / 4), retryAfterMs), LONGEST_RETRY_DELAY_MS);
}
