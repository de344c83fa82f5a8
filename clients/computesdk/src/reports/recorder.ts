import type { Notify } from '../errors.js';
import type { WrappedProvider } from '../wrapped-provider.js';
import { idOf, type CreateOptions, type Sandbox } from '../provider.js';
import type { SizeFields } from '../sizes/classes.js';
import { errorMessage } from '../values.js';
import { classifyFailure } from './failure.js';
import { lifetimeMs } from './lifetime.js';
import type { ReportQueue } from './queue.js';
import { tagsFrom, type Tags } from './tags.js';

const MAX_FAILURE_DRIFT_MS = 10_000;

/** One attempt to create a sandbox on one provider. */
export interface Attempt {
  member: WrappedProvider;
  options: CreateOptions;
  tags: Tags | undefined;
  size?: SizeFields;
  decisionId?: string;
}

export interface Outcome {
  started(sandbox: Sandbox): void;
  failed(error: unknown): void;
}

const timestamp = (ms: number) => new Date(ms).toISOString();

/** Turns what happens to sandboxes into reports. None of its methods throws. */
export class Recorder {
  readonly #queue: ReportQueue;
  readonly #notify: Notify;
  #lastFailureAt = 0;

  constructor(queue: ReportQueue, notify: Notify) {
    this.#queue = queue;
    this.#notify = notify;
  }

  /** Call before any wait, since the caller may reuse the metadata object for its next create. */
  readTags(options: CreateOptions): Tags | undefined {
    return this.#guard(() => tagsFrom(options.metadata));
  }

  /** Call just before the provider's create, so that the wait for routing is not counted as its start time. */
  begin({ member, options, tags, size, decisionId }: Attempt): Outcome {
    const requestedAt = Date.now();
    const common = { provider: member.name, decision_id: decisionId };
    return {
      started: (sandbox) =>
        this.#guard(() => {
          const id = idOf(sandbox);
          if (!id) throw new Error(`${member.name} returned a sandbox with no id`);
          const at = Date.now();
          const lifetime = lifetimeMs(member, options);
          this.#queue.add({
            type: 'started',
            ...common,
            ...size,
            sandbox_id: id,
            at: timestamp(at),
            create_requested_at: timestamp(requestedAt),
            expires_at: lifetime === undefined ? undefined : timestamp(at + lifetime),
            metadata: tags,
          });
        }),
      failed: (error) =>
        this.#guard(() => {
          const failureClass = classifyFailure(error, options.signal);
          if (failureClass) this.#queue.add({ type: 'failed', ...common, at: this.#failureTime(), failure_class: failureClass });
        }),
    };
  }

  stopped(member: WrappedProvider, id: string): void {
    this.#guard(() => this.#queue.add({ type: 'stopped', provider: member.name, sandbox_id: id, at: timestamp(Date.now()) }));
  }

  /** The server treats failures with the same time as duplicates, so failures in a burst are spaced a millisecond apart. */
  #failureTime(): string {
    const now = Date.now();
    const next = this.#lastFailureAt + 1;
    this.#lastFailureAt = next > now && next - now < MAX_FAILURE_DRIFT_MS ? next : now;
    return timestamp(this.#lastFailureAt);
  }

  #guard<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.#notify('reports_dropped', `Could not write a report in full: ${errorMessage(error)}`, error);
      return undefined;
    }
  }
}
