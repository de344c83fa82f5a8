import type { Notify } from '../errors.js';
import { machineFields, type Machine } from '../machine.js';
import { idOf, instanceOf, type CreateOptions, type Sandbox } from '../provider.js';
import type { SizeClass } from '../sizes/classes.js';
import { withTimeout } from '../time.js';
import { errorMessage } from '../values.js';
import type { WrappedProvider } from '../wrapped-provider.js';
import { timestamp, type FailureClass, type Started } from './event.js';
import { classifyFailure } from './failure.js';
import { Lifecycle, timestampIfAny, type LifecycleSink } from './lifecycle.js';
import type { Outbox } from './outbox.js';
import { tagsFrom, type Tags } from './tags.js';
import { TemplateSizes } from './template-sizes.js';

const MAX_FAILURE_DRIFT_MS = 10_000;
const LOOK_UP_WAIT_MS = 2_000;

/** One attempt to create a sandbox on one provider. */
export interface Attempt {
  member: WrappedProvider;
  options: CreateOptions;
  tags: Tags | undefined;
  machine: Machine;
  sizeClass?: SizeClass;
  decisionId?: string | undefined;
  reservationId?: string | undefined;
}

export interface Outcome {
  /** Returns undefined for a sandbox that cannot be reported. */
  started(sandbox: Sandbox): Lifecycle | undefined;
  failed(error: unknown): void;
}

/** Turns what happens to sandboxes into reports. None of its methods throws. */
export class Recorder {
  readonly #outbox: Outbox;
  readonly #notify: Notify;
  readonly #sink: LifecycleSink;
  readonly #templateSizes = new TemplateSizes();
  /** The calls to vendors that may still add to a report. */
  readonly #lookUps = new Set<Promise<unknown>>();
  #lastFailureAt = 0;

  constructor(outbox: Outbox, notify: Notify) {
    this.#outbox = outbox;
    this.#notify = notify;
    this.#sink = { send: (event) => void outbox.add(event), unreported: new Set() };
  }

  /** Call before any wait, since the caller may reuse the metadata object for its next create. */
  readTags(options: CreateOptions): Tags | undefined {
    return this.guard(() => tagsFrom(options.metadata));
  }

  /** The machine that a create asks a provider for, as far as that can be told beforehand. */
  readMachine(member: WrappedProvider, options: CreateOptions): Machine {
    const { vendor, config } = member;
    return this.guard(() => (vendor.lookUpSize ? { size: this.#templateSizes.known(member, options) } : vendor.machine?.(options, config))) ?? {};
  }

  /** Call just before the provider's create, so that the wait for routing is not counted as its start time. */
  begin(attempt: Attempt): Outcome {
    const requestedAt = Date.now();
    const { member, options, decisionId, reservationId } = attempt;
    return {
      started: (sandbox) => this.guard(() => this.#started(attempt, sandbox, requestedAt)),
      failed: (error) => {
        const failureClass = this.guard(() => classifyFailure(error, options.signal));
        if (failureClass) this.#failed(member.name, failureClass, reservationId, decisionId);
        else this.release(member.name, reservationId);
      },
    };
  }

  /** Gives back the room in a budget that no sandbox will use. */
  release(provider: string, reservationId: string | undefined): void {
    if (reservationId) this.#failed(provider, 'aborted', reservationId);
  }

  /** Begins to follow a sandbox that this process did not start. */
  adopt({ name, vendor }: WrappedProvider, id: string, sandbox?: Sandbox): Lifecycle {
    const shown = this.guard(() => sandbox && vendor.read?.(instanceOf(sandbox)));
    const lifecycle = new Lifecycle(this.#sink, name, id, shown?.limits ?? (vendor.limits ? undefined : {}));
    if (shown?.isStopped) lifecycle.foundStopped();
    return lifecycle;
  }

  /** Call with a sandbox that its provider has just returned or listed. Someone else may have kept it alive. */
  seen({ vendor }: WrappedProvider, sandbox: Sandbox, lifecycle: Lifecycle): void {
    if (this.guard(() => vendor.read?.(instanceOf(sandbox)))?.isRunning) lifecycle.seenRunning();
  }

  /** Call after getById, which on some providers changes the sandbox. */
  fetched({ vendor }: WrappedProvider, sandbox: Sandbox, lifecycle: Lifecycle): void {
    const instance = vendor.fetched && this.guard(() => instanceOf(sandbox));
    if (instance) this.#inBackground(async () => vendor.fetched?.(instance, lifecycle));
  }

  /** Reports what is being held back, and waits at most ms for all reports to arrive. */
  async flush(ms: number): Promise<void> {
    const deadline = Date.now() + ms;
    for (const lifecycle of this.#sink.unreported) lifecycle.report();
    if (this.#lookUps.size > 0) await withTimeout(Math.min(ms / 2, LOOK_UP_WAIT_MS), Promise.all(this.#lookUps));
    await this.#outbox.flush(Math.max(0, deadline - Date.now()));
  }

  /** Runs code that reads the app's or a provider's objects, whose getters may throw. */
  guard<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.#notify('reports_dropped', `Could not write a report in full: ${errorMessage(error)}`, error);
      return undefined;
    }
  }

  #started(attempt: Attempt, sandbox: Sandbox, requestedAt: number): Lifecycle {
    const { member, options } = attempt;
    const { name, vendor, config } = member;
    const id = idOf(sandbox);
    if (!id) throw new Error(`${name} returned a sandbox with no id`);

    const at = Date.now();
    const instance = this.guard(() => instanceOf(sandbox));
    const shown = this.guard(() => vendor.read?.(instance));
    const lifecycle = new Lifecycle(this.#sink, name, id, shown?.limits ?? vendor.limits?.(options, config) ?? {}, at);
    const machine = mergeMachines(attempt.machine, shown?.machine);
    const event: Started = {
      type: 'started',
      provider: name,
      sandbox_id: id,
      at: timestamp(at),
      create_requested_at: timestamp(requestedAt),
      expires_at: timestampIfAny(lifecycle.expiry),
      decision_id: attempt.decisionId,
      reservation_id: attempt.reservationId,
      ...machineFields(machine, attempt.sizeClass),
      metadata: attempt.tags,
    };
    const report = this.#outbox.add(event);

    if (vendor.lookUpSize && instance && !machine.size) {
      this.#inBackground(async () => {
        const size = await this.#templateSizes.lookUp(member, options, instance);
        if (size) this.#outbox.revise(report, { ...event, ...machineFields({ size }) });
      });
    }
    return lifecycle;
  }

  /** A vendor that does not answer leaves a report as it was, so its error is of no use to the app. */
  #inBackground(lookUp: () => Promise<void>): void {
    if (!this.#outbox.isEnabled) return;
    const forget = () => this.#lookUps.delete(pending);
    const pending: Promise<unknown> = lookUp().then(forget, forget);
    this.#lookUps.add(pending);
  }

  #failed(provider: string, failureClass: FailureClass, reservationId?: string, decisionId?: string): void {
    const at = this.#failureTime();
    this.#outbox.add({ type: 'failed', provider, at, failure_class: failureClass, decision_id: decisionId, reservation_id: reservationId });
  }

  /** The server treats failures with the same time as duplicates, so failures in a burst are spaced a millisecond apart. */
  #failureTime(): string {
    const now = Date.now();
    const next = this.#lastFailureAt + 1;
    this.#lastFailureAt = next > now && next - now < MAX_FAILURE_DRIFT_MS ? next : now;
    return timestamp(this.#lastFailureAt);
  }
}

/** What the sandbox shows is believed, except that a bare count of GPUs says less than the type that was asked for. */
function mergeMachines(asked: Machine, shown: Machine = {}): Machine {
  const gpu = typeof shown.gpu === 'number' && typeof asked.gpu === 'string' ? asked.gpu : (shown.gpu ?? asked.gpu);
  return { size: shown.size ?? asked.size, gpu };
}
