import { BoundedMap } from './bounded-map.js';
import type { Notify } from './errors.js';
import { findFirst, listAll } from './fan-out.js';
import { followSandbox } from './intercept.js';
import { idOf, type Sandbox } from './provider.js';
import type { Lifecycle } from './reports/lifecycle.js';
import type { Recorder } from './reports/recorder.js';
import { withTimeout } from './time.js';
import { field, normalize } from './values.js';
import type { WrappedProvider } from './wrapped-provider.js';

/** How long a destroy may wait for a look-up that only its report needs. */
const LOOK_UP_MS = 2_000;

interface Entry {
  readonly owner: WrappedProvider;
  readonly lifecycle: Lifecycle;
  /** Whether this process created it. */
  readonly isOwn: boolean;
}

interface Watch {
  lifecycle: Lifecycle;
  /** What the app is given, which is a proxy if the provider's object is frozen. */
  sandbox: Sandbox;
}

/** Sends calls about existing sandboxes to the provider that owns them, and ties every object for a sandbox to its one lifecycle. */
export class Sandboxes {
  readonly #members: readonly WrappedProvider[];
  readonly #recorder: Recorder;
  readonly #notify: Notify;
  readonly #entries = new BoundedMap<Entry>();
  // A provider may hand out the same object again.
  readonly #watched = new WeakMap<Sandbox, Watch>();

  constructor(members: readonly WrappedProvider[], recorder: Recorder, notify: Notify) {
    this.#members = members;
    this.#recorder = recorder;
    this.#notify = notify;
  }

  /** Tracks a sandbox that was just created. On providers whose ids are names, it may reuse an earlier sandbox's id. */
  trackNew(owner: WrappedProvider, sandbox: Sandbox, lifecycle: Lifecycle | undefined): Sandbox {
    const id = lifecycle && idOf(sandbox);
    if (id) this.#entries.set(id, { owner, lifecycle, isOwn: true });
    return this.#track(owner, sandbox);
  }

  async getById(id: string, ...args: unknown[]): Promise<Sandbox | null> {
    const known = this.#entries.get(id)?.owner;
    const found = await findFirst(known ? [known] : this.#members, `look up sandbox ${id}`, (member) =>
      member.sandboxes.getById(id, ...args),
    );
    if (!found) return null;

    const { member, value } = found;
    this.#recorder.fetched(member, value, this.#entryFor(member, id, value).lifecycle);
    return this.#track(member, value);
  }

  async list(...args: unknown[]): Promise<Sandbox[]> {
    const listers = this.#members.filter(({ sandboxes }) => 'list' in sandboxes);
    const found = await listAll(listers, 'list sandboxes', this.#notify, async ({ sandboxes }) =>
      (await sandboxes.list?.(...args)) ?? [],
    );
    return found.map(({ member, value }) => this.#track(member, value));
  }

  /** An id that no provider knows is already gone, which is not an error. */
  async destroy(id: string, ...args: unknown[]): Promise<void> {
    const sole = this.#members.length === 1 ? this.#members[0] : undefined;
    const entry = this.#entries.get(id) ?? (sole ? await this.#findAt(sole, id) : await this.#find(id));
    await (entry?.owner ?? sole)?.sandboxes.destroy(id, ...args);
    entry?.lifecycle.stop();
  }

  /** Destroys a sandbox only if this process created it and has not destroyed it, and returns whether it did. */
  async destroyOwn(provider: string, id: string): Promise<boolean> {
    const entry = this.#entries.get(id);
    if (!entry?.isOwn || entry.owner.key !== normalize(provider) || entry.lifecycle.isStopped) return false;
    await this.destroy(id);
    return true;
  }

  /** Whether any sandbox that this process created may still run. One that is paused or past its expiry can be resumed. */
  hasOwn(): boolean {
    return this.#entries.some(({ isOwn, lifecycle }) => isOwn && !lifecycle.isStopped);
  }

  async ownerOf(id: string): Promise<WrappedProvider | undefined> {
    if (this.#members.length === 1) return this.#members[0];
    return (this.#entries.get(id) ?? (await this.#find(id)))?.owner;
  }

  /** Many providers' destroy resolves for any id at all, so the owner cannot be found by trying it. */
  async #find(id: string): Promise<Entry | undefined> {
    const found = await findFirst(this.#members, `look up sandbox ${id}`, ({ sandboxes }) => sandboxes.getById(id));
    return found && this.#entryFor(found.member, id, found.value);
  }

  /** A sandbox that its provider has ended must get no stop, which would be later than its real end. */
  async #findAt(member: WrappedProvider, id: string): Promise<Entry | undefined> {
    if (!member.vendor.limits) return this.#entryFor(member, id);
    const answer = await withTimeout(LOOK_UP_MS, this.#find(id).then((entry) => ({ entry })));
    return answer ? answer.entry : this.#entryFor(member, id);
  }

  #track(owner: WrappedProvider, sandbox: Sandbox): Sandbox {
    const id = idOf(sandbox);
    if (!id) return sandbox;
    const { lifecycle } = this.#entryFor(owner, id, sandbox);
    this.#recorder.seen(owner, sandbox, lifecycle);
    if (typeof field(sandbox, 'destroy') !== 'function') return sandbox;

    const watch = this.#watched.get(sandbox) ?? this.#watch(owner, sandbox, lifecycle);
    watch.lifecycle = lifecycle;
    return watch.sandbox;
  }

  #watch({ vendor }: WrappedProvider, sandbox: Sandbox, lifecycle: Lifecycle): Watch {
    const watch = { lifecycle, sandbox };
    const current = () => watch.lifecycle;
    // Few apps use the vendor's own object, so it is not followed until one asks for it.
    let followed: unknown;
    watch.sandbox = followSandbox(sandbox, current, (instance) => {
      if (instance !== followed) this.#recorder.guard(() => vendor.follow?.(instance, current));
      followed = instance;
    });
    this.#watched.set(sandbox, watch);
    return watch;
  }

  #entryFor(owner: WrappedProvider, id: string, sandbox?: Sandbox): Entry {
    const known = this.#entries.get(id);
    const entry = known?.owner === owner ? known : { owner, lifecycle: this.#recorder.adopt(owner, id, sandbox), isOwn: false };
    this.#entries.set(id, entry);
    return entry;
  }
}
