import { BoundedMap } from '../bounded-map.js';
import type { Machine } from '../machine.js';
import type { CreateOptions } from '../provider.js';
import { isWithin } from '../time.js';
import type { WrappedProvider } from '../wrapped-provider.js';

/** A template can be rebuilt at another size under the same name. */
const KEEP_MS = 5 * 60_000;

interface Entry {
  at: number;
  size: Promise<Machine['size']>;
  /** Set once the vendor has answered. */
  known?: Machine['size'];
}

/** Finds the sizes that templates set, with one call to the vendor for all of a template's sandboxes. */
export class TemplateSizes {
  readonly #entries = new BoundedMap<Entry>();

  known(member: WrappedProvider, options: CreateOptions): Machine['size'] {
    return this.#fresh(keyOf(member, options))?.known;
  }

  /** Returns undefined if the vendor does not say. It never rejects. */
  async lookUp(member: WrappedProvider, options: CreateOptions, instance: unknown): Promise<Machine['size']> {
    const ask = async () => member.vendor.lookUpSize?.(instance).catch(() => undefined);
    const key = keyOf(member, options);
    const shared = this.#fresh(key);
    const entry = shared ?? { at: Date.now(), size: ask() };
    this.#entries.set(key, entry);

    // The sandbox that was asked about may be gone already, in which case this one can still answer.
    const size = (await entry.size) ?? (shared && (await ask()));
    entry.known ??= size;
    return size;
  }

  #fresh(key: string): Entry | undefined {
    const entry = this.#entries.get(key);
    return entry && isWithin(KEEP_MS, entry.at) ? entry : undefined;
  }
}

function keyOf({ key }: WrappedProvider, { templateId, snapshotId, template }: CreateOptions): string {
  return JSON.stringify([key, templateId, snapshotId, template]);
}
