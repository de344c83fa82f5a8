import type { Notify } from './errors.js';
import { afterDestroy } from './intercept.js';
import type { WrappedProvider } from './wrapped-provider.js';
import { idOf, type Sandbox } from './provider.js';
import { BoundedMap } from './bounded-map.js';
import type { Recorder } from './reports/recorder.js';
import { findFirst, listAll } from './fan-out.js';
import { field } from './values.js';

interface Entry {
  readonly id: string;
  readonly owner: WrappedProvider;
  stopped: boolean;
}

/** Sends calls about existing sandboxes to the provider that owns them, and reports each stop once. */
export class Sandboxes {
  readonly #members: readonly WrappedProvider[];
  readonly #recorder: Recorder;
  readonly #notify: Notify;
  readonly #entries = new BoundedMap<Entry>();
  // A provider may hand out the same object again.
  readonly #watched = new WeakMap<Sandbox, { entry: Entry; sandbox: Sandbox }>();

  constructor(members: readonly WrappedProvider[], recorder: Recorder, notify: Notify) {
    this.#members = members;
    this.#recorder = recorder;
    this.#notify = notify;
  }

  /** Tracks a sandbox that was just created. On providers whose ids are names, it may reuse an earlier sandbox's id. */
  trackNew(owner: WrappedProvider, sandbox: Sandbox): Sandbox {
    this.#entries.delete(idOf(sandbox) ?? '');
    return this.#track(owner, sandbox);
  }

  async getById(id: string, ...args: unknown[]): Promise<Sandbox | null> {
    const owner = this.#entries.get(id)?.owner;
    const found = await findFirst(owner ? [owner] : this.#members, `look up sandbox ${id}`, (member) =>
      member.sandboxes.getById(id, ...args),
    );
    return found ? this.#track(found.member, found.value) : null;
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
    const owner = await this.ownerOf(id);
    if (!owner) return;
    const entry = this.#entryFor(owner, id);
    await owner.sandboxes.destroy(id, ...args);
    this.#stop(entry);
  }

  /** Many providers' destroy resolves for any id at all, so the owner cannot be found by trying it. */
  async ownerOf(id: string): Promise<WrappedProvider | undefined> {
    if (this.#members.length === 1) return this.#members[0];
    return (
      this.#entries.get(id)?.owner ??
      (await findFirst(this.#members, `look up sandbox ${id}`, ({ sandboxes }) => sandboxes.getById(id)))?.member
    );
  }

  #track(owner: WrappedProvider, sandbox: Sandbox): Sandbox {
    const id = idOf(sandbox);
    if (!id) return sandbox;
    const entry = this.#entryFor(owner, id);
    if (typeof field(sandbox, 'destroy') !== 'function') return sandbox;

    const watch = this.#watched.get(sandbox) ?? { entry, sandbox: afterDestroy(sandbox, () => this.#stop(watch.entry)) };
    watch.entry = entry;
    this.#watched.set(sandbox, watch);
    return watch.sandbox;
  }

  #entryFor(owner: WrappedProvider, id: string): Entry {
    const known = this.#entries.get(id);
    const entry = known?.owner === owner ? known : { id, owner, stopped: false };
    this.#entries.set(id, entry);
    return entry;
  }

  #stop(entry: Entry): void {
    if (entry.stopped) return;
    entry.stopped = true;
    this.#recorder.stopped(entry.owner, entry.id);
  }
}
