import { backgroundTimer, type Timer } from '../time.js';
import { timestamp, type SandboxEvent } from './event.js';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const YEAR_MS = 365 * 24 * HOUR_MS;

/** When a provider ends a sandbox by itself. With neither limit, it never does. */
export interface Limits {
  lifetimeMs?: number | undefined;
  idleMs?: number | undefined;
  /** Whether a sandbox that has gone to sleep starts again when it is used. */
  wakesOnUse?: boolean;
}

/** Where a lifecycle sends its reports. */
export interface LifecycleSink {
  send(event: SandboxEvent): void;
  /** The lifecycles that are holding back a use, which a flush must report. */
  readonly unreported: Set<Lifecycle>;
}

/** Follows one sandbox after its start, and reports what changes its cost. */
export class Lifecycle {
  readonly #sink: LifecycleSink;
  readonly #provider: string;
  readonly #id: string;
  #state: 'running' | 'paused' | 'stopped' = 'running';
  /** Undefined for a sandbox that another process made with limits that we cannot see. */
  #limits: Limits | undefined;
  #endsAt: number;
  /** The last time that the sandbox was known to be alive. It is undefined until another process's sandbox is used here. */
  #aliveAt: number | undefined;
  #pausedAt = -Infinity;
  #reportedAt: number;
  #reportedExpiry: number;
  #timer: Timer | undefined;

  /** startedAt is given for a sandbox that this process started, and whose start it reports. */
  constructor(sink: LifecycleSink, provider: string, id: string, limits: Limits | undefined, startedAt?: number) {
    this.#sink = sink;
    this.#provider = provider;
    this.#id = id;
    this.#limits = limits;
    this.#aliveAt = startedAt;
    this.#endsAt = after(startedAt, limits?.lifetimeMs);
    this.#reportedAt = startedAt ?? -Infinity;
    this.#reportedExpiry = this.expiry;
  }

  get knowsLimits(): boolean {
    return this.#limits !== undefined;
  }

  get isStopped(): boolean {
    return this.#state === 'stopped';
  }

  /** When the provider ends the sandbox, or Infinity. A use after that time shows that it lived at least so long. */
  get expiry(): number {
    const expiry = Math.min(this.#endsAt, after(this.#aliveAt, this.#limits?.idleMs));
    return Math.max(expiry, this.#aliveAt ?? -Infinity);
  }

  /** Records a call that began at the given time and has just succeeded. */
  use(beganAt: number): void {
    if (this.#state === 'stopped' || beganAt <= this.#pausedAt) return;
    if (this.#state === 'paused' || (this.#limits?.wakesOnUse && beganAt > this.expiry)) {
      this.resume();
      return;
    }

    const now = Date.now();
    this.#aliveAt = now;
    // Without the limits, a sign of life could erase the expiry that the sandbox's own process reported.
    if (!this.#limits) return;

    // The server needs a sign of life only daily, unless the expiry has moved.
    const hasMoved = this.expiry !== this.#reportedExpiry;
    const dueAt = this.#reportedAt + (hasMoved ? reportInterval(this.#limits.idleMs ?? 3 * MINUTE_MS) : HOUR_MS);
    if (dueAt <= now) {
      this.report();
    } else if (hasMoved && this.#timer === undefined) {
      this.#timer = backgroundTimer(dueAt - now, () => this.report());
      this.#sink.unreported.add(this);
    }
  }

  /** A sandbox is not idle while a call is running in it, which may be for longer than its idle limit. */
  busyUntil(call: Promise<unknown>): void {
    const idleMs = this.#limits?.idleMs;
    if (idleMs === undefined) return;
    const beganAt = Date.now();
    const stillBusy = () => {
      if (this.#state !== 'running' || Date.now() > this.expiry) return;
      this.use(beganAt);
      timer = backgroundTimer(reportInterval(idleMs), stillBusy);
    };
    let timer = backgroundTimer(Math.min(reportInterval(idleMs), (this.expiry - beganAt) / 2), stillBusy);
    const done = () => clearTimeout(timer);
    call.then(done, done);
  }

  /** Records that the provider shows the sandbox as running. That does not put off its idle limit, unless that has passed. */
  seenRunning(): void {
    const now = Date.now();
    if (now > this.expiry) this.use(now);
  }

  /** Records that the sandbox was given a new lifetime, counted from now. */
  endIn(ms: number | undefined): void {
    this.#limits ??= {};
    this.#endsAt = after(Date.now(), ms);
    this.#reportChange();
  }

  extendBy(ms: number): void {
    if (this.#endsAt !== Infinity) this.endIn(this.#endsAt + ms - Date.now());
  }

  /** Records a new idle limit, or that there is none. */
  idleFor(ms: number | undefined): void {
    this.#limits = { ...this.#limits, idleMs: ms };
    this.#reportChange();
  }

  /** Records that the sandbox runs now, whether or not it did before, and will for at least ms if that is given. */
  resume(ms?: number): void {
    if (this.#state === 'stopped') return;
    const now = Date.now();
    if (this.#state === 'running' && this.#aliveAt !== undefined && now <= this.expiry) {
      if (ms !== undefined) this.#endsAt = Math.max(this.#endsAt, after(now, ms));
      this.use(now);
      return;
    }

    // The last use of the run before decides where that run ends.
    if (this.#timer !== undefined) this.report();
    const lifetimeMs = ms ?? this.#limits?.lifetimeMs;
    this.#limits ??= { lifetimeMs };
    this.#endsAt = after(now, lifetimeMs);
    this.#state = 'running';
    this.#aliveAt = now;
    this.report('resumed');
  }

  pause(): void {
    if (this.#state !== 'running') return;
    this.#close('paused');
    this.#state = 'paused';
    this.#pausedAt = Date.now();
  }

  stop(): void {
    if (this.#state === 'running') this.#close('stopped');
    this.#state = 'stopped';
  }

  /** Records that another process's sandbox was found at rest. When it stopped is not known, so nothing is reported. */
  foundStopped(): void {
    if (this.#state === 'running' && this.#aliveAt === undefined) this.#state = 'paused';
  }

  /** Reports the last sign of life now. */
  report(type: 'extended' | 'resumed' = 'extended'): void {
    this.#cancelReport();
    if (this.#aliveAt === undefined) return;
    // The server cannot be told to forget an expiry, so one that no longer holds is moved out of reach.
    const isLifted = type === 'extended' && this.expiry === Infinity && this.#reportedExpiry !== Infinity;
    const expiresAt = timestampIfAny(isLifted ? this.#aliveAt + YEAR_MS : this.expiry);
    this.#reportedAt = this.#aliveAt;
    this.#reportedExpiry = this.expiry;
    this.#sink.send({ type, provider: this.#provider, sandbox_id: this.#id, at: timestamp(this.#aliveAt), expires_at: expiresAt });
  }

  #reportChange(): void {
    if (this.#state !== 'running') return;
    this.#aliveAt = Date.now();
    this.report();
  }

  /** A sandbox that is past its expiry ended then, however late the app gets to it. */
  #close(type: 'paused' | 'stopped'): void {
    this.#cancelReport();
    this.#sink.send({ type, provider: this.#provider, sandbox_id: this.#id, at: timestamp(Math.min(Date.now(), this.expiry)) });
  }

  #cancelReport(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#sink.unreported.delete(this);
  }
}

export function timestampIfAny(ms: number): string | undefined {
  return ms === Infinity ? undefined : timestamp(ms);
}

/** A moved expiry must reach the server well before the old one passes. */
function reportInterval(idleMs: number): number {
  return Math.min(idleMs / 3, 5 * MINUTE_MS);
}

/** A limit of over a year is a way of saying that there is none. */
function after(start: number | undefined, ms: number | undefined): number {
  return start === undefined || ms === undefined || ms > YEAR_MS ? Infinity : start + ms;
}
