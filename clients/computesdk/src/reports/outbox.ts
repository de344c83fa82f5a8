import type { Notify } from '../errors.js';
import type { Settings } from '../options.js';
import { backgroundTimer, withTimeout } from '../time.js';
import type { SandboxEvent } from './event.js';
import { ReportQueue, type Outcome, type Report } from './queue.js';
import type { SpoolStore } from './spool.js';

const RECOVERY_INTERVAL_MS = 30_000;
const RECOVERY_CHUNK = 100;

/** Takes reports for delivery. With a spool, it stores each one first, and sends those that the queue or another process left behind. */
export class Outbox {
  readonly #queue: ReportQueue | undefined;
  readonly #store: SpoolStore | undefined;
  /** The names of the stored reports that are in the queue. */
  readonly #queued = new Set<string>();
  readonly #chunkSize: number;
  readonly #notify: Notify;
  #recovery: Promise<void> | undefined;
  #wasKeyRefused = false;

  /** isUrgent says whether reports should leave at once, without waiting to share a batch. */
  constructor(settings: Settings, isUrgent: () => boolean) {
    const { apiKey, tenantId, spool, notify } = settings;
    this.#notify = notify;
    this.#chunkSize = Math.min(RECOVERY_CHUNK, settings.maxQueuedReports);
    if (!apiKey) return;
    this.#queue = new ReportQueue(settings, isUrgent, (report, outcome) => this.#settle(report, outcome));
    this.#store = spool?.open(tenantId || apiKey, notify);
    if (this.#store) this.#keepRecovering();
  }

  get isEnabled(): boolean {
    return this.#queue !== undefined;
  }

  /** How many reports have ever been queued. */
  get added(): number {
    return this.#queue?.added ?? 0;
  }

  /** How many of those have left the queue. */
  get heard(): number {
    return this.#queue?.oldestPosition ?? 0;
  }

  add(event: SandboxEvent): Report {
    const report = { event, name: this.#store?.save(event), isTaken: false };
    this.#enqueue(report);
    return report;
  }

  /** Replaces a report with a fuller one. If it has left already, the server merges the two. */
  revise(report: Report, event: SandboxEvent): void {
    if (report.isTaken) return void this.add(event);
    const name = this.#store?.save(event);
    if (name) {
      this.#settle(report, 'answered');
      this.#queued.add(name);
      report.name = name;
    }
    report.event = event;
  }

  /** Waits for the reports in this process's memory. */
  async flushQueue(ms: number): Promise<boolean> {
    return (await this.#queue?.flush(ms)) ?? true;
  }

  async flush(ms: number): Promise<void> {
    const deadline = Date.now() + ms;
    if (!(await this.flushQueue(ms))) {
      const fate = this.#store ? 'They are in the spool' : 'They are lost if the process exits now';
      this.#notify('reports_delayed', `flush() ran out of time with ${this.added - this.heard} of the reports unsent. ${fate}.`);
      return;
    }
    if (!this.#store) return;
    // A pass that is under way may have listed the spool before the latest reports overflowed into it.
    const recovered = Promise.resolve(this.#recovery).then(() => this.#recover());
    await withTimeout(Math.max(0, deadline - Date.now()), recovered);
  }

  #enqueue(report: Report): void {
    if (report.name) this.#queued.add(report.name);
    this.#queue?.add(report);
  }

  #settle({ name }: Report, outcome: Outcome): void {
    if (!name) return;
    this.#queued.delete(name);
    if (outcome === 'answered') this.#store?.remove(name);
    if (outcome === 'key_refused') this.#wasKeyRefused = true;
  }

  #keepRecovering(): void {
    void this.#recover();
    backgroundTimer(RECOVERY_INTERVAL_MS, () => this.#keepRecovering());
  }

  #recover(): Promise<void> {
    this.#recovery ??= this.#sendLeftovers().finally(() => (this.#recovery = undefined));
    return this.#recovery;
  }

  /** Sends one chunk at a time, so that a large spool neither fills the memory nor crowds out new reports. */
  async #sendLeftovers(): Promise<void> {
    const store = this.#store;
    const isLeftOver = (name: string) => !this.#queued.has(name);
    const names = (await store?.list())?.filter(isLeftOver) ?? [];
    this.#wasKeyRefused = false;

    for (let start = 0; start < names.length; start += this.#chunkSize) {
      const chunk = names.slice(start, start + this.#chunkSize);
      const events = await Promise.all(chunk.map(async (name) => store?.read(name)));
      for (const [index, event] of events.entries()) {
        if (event) this.#enqueue({ event: event as SandboxEvent, name: chunk[index], isTaken: false });
      }
      await this.#queue?.drain();
      if (this.#wasKeyRefused as boolean) return;
    }
  }
}
