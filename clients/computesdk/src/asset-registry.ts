import type { Notify } from './errors.js';
import { namedProvider, omit, type WrappedProvider } from './wrapped-provider.js';
import type { AssetManager, FullProvider } from './provider.js';
import { BoundedMap } from './bounded-map.js';
import { findFirst, listAll } from './fan-out.js';
import { listField, textField } from './values.js';

type Kind = 'snapshot' | 'volume' | 'template';
type Manager<K extends Kind> = NonNullable<FullProvider[K]>;

/** The ids and names by which a call can refer to an asset. */
function referencesTo(asset: unknown): string[] {
  const references = typeof asset === 'string' ? [asset] : ['id', 'snapshotId', 'name'].map((key) => textField(asset, key));
  return references.filter(Boolean);
}

/** Knows which provider holds each asset of one kind, and sends calls about it there. */
export class AssetRegistry<K extends Kind> {
  /** The providers that support this kind of asset. */
  readonly capable: readonly WrappedProvider[];
  readonly #kind: K;
  readonly #members: readonly WrappedProvider[];
  readonly #notify: Notify;
  readonly #owners = new BoundedMap<WrappedProvider>();

  constructor(kind: K, members: readonly WrappedProvider[], notify: Notify) {
    this.capable = members.filter(({ provider }) => provider[kind]);
    this.#kind = kind;
    this.#members = members;
    this.#notify = notify;
  }

  ownerOf(asset: unknown): WrappedProvider | undefined {
    return referencesTo(asset).map((reference) => this.#owners.get(reference)).find(Boolean);
  }

  /** Returns the known owner, or else every provider that could be the owner. */
  possibleOwners(asset: unknown): readonly WrappedProvider[] {
    const owner = this.ownerOf(asset);
    return owner ? [owner] : this.capable;
  }

  remember<A>(member: WrappedProvider, asset: A): A {
    for (const reference of referencesTo(asset)) this.#owners.set(reference, member);
    return asset;
  }

  managerAt(member: WrappedProvider): Manager<K> {
    const manager = member.provider[this.#kind];
    if (!manager) throw new Error(`${member.name} does not support ${this.#kind}s.`);
    return manager;
  }

  /** Creates an asset at the provider that the options name, or else at the one that choose gives. */
  async create<O extends object, A>(
    options: O | undefined,
    create: (manager: Manager<K>, options: O | undefined) => Promise<A>,
    choose: () => Promise<WrappedProvider | undefined> = () => Promise.resolve(this.capable[0]),
  ): Promise<A> {
    const member = namedProvider(this.#members, options) ?? (await choose());
    if (!member) throw new Error(`Could not create the ${this.#kind}: no provider has its sandbox.`);
    return this.remember(member, await create(this.managerAt(member), options && omit(options, 'provider')));
  }

  async list<A>(...args: unknown[]): Promise<A[]> {
    const found = await listAll(this.capable, `list ${this.#kind}s`, this.#notify, async (member) => {
      const listed: unknown = await (this.managerAt(member) as AssetManager).list(...args);
      // Daytona returns a page object, although its types declare an array.
      return (Array.isArray(listed) ? listed : listField(listed, 'items')) as A[];
    });
    // The list is read backward so that a name in use at two providers stays with the earlier one.
    for (const { member, value } of [...found].reverse()) this.remember(member, value);
    return found.map(({ value }) => value);
  }

  /** Lists the assets if that could reveal the owner of this one. It never rejects. */
  async locate(reference: string): Promise<void> {
    if (this.possibleOwners(reference).length > 1) await this.list().catch(() => undefined);
  }

  async delete(reference: string, ...args: unknown[]): Promise<void> {
    await this.locate(reference);
    await findFirst(this.possibleOwners(reference), `delete ${this.#kind} ${reference}`, async (member) => {
      await this.managerAt(member).delete(reference, ...args);
      return true;
    });
    this.#owners.delete(reference);
  }
}
