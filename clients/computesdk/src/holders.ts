import type { Notify } from './errors.js';
import { namedMember, without, type Member } from './members.js';
import type { AssetManager, FullProvider } from './provider.js';
import { Recent } from './recent.js';
import { findFirst, listAll } from './search.js';
import { listField, textField } from './values.js';

type Kind = 'snapshot' | 'volume' | 'template';
type Manager<K extends Kind> = NonNullable<FullProvider[K]>;

/** The ids and names by which a call can refer to an asset. */
function referencesTo(asset: unknown): string[] {
  const references = typeof asset === 'string' ? [asset] : ['id', 'snapshotId', 'name'].map((key) => textField(asset, key));
  return references.filter(Boolean);
}

/** Knows which provider holds each asset of one kind, and sends calls about it there. */
export class Holders<K extends Kind> {
  /** The members that have this kind of asset at all. */
  readonly capable: readonly Member[];
  readonly #kind: K;
  readonly #members: readonly Member[];
  readonly #notify: Notify;
  readonly #holders = new Recent<Member>();

  constructor(kind: K, members: readonly Member[], notify: Notify) {
    this.capable = members.filter(({ provider }) => provider[kind]);
    this.#kind = kind;
    this.#members = members;
    this.#notify = notify;
  }

  of(asset: unknown): Member | undefined {
    return referencesTo(asset).map((reference) => this.#holders.get(reference)).find(Boolean);
  }

  /** The known holder, or else every member that might be it. */
  possibleFor(asset: unknown): readonly Member[] {
    const holder = this.of(asset);
    return holder ? [holder] : this.capable;
  }

  remember<A>(member: Member, asset: A): A {
    for (const reference of referencesTo(asset)) this.#holders.set(reference, member);
    return asset;
  }

  managerAt(member: Member): Manager<K> {
    const manager = member.provider[this.#kind];
    if (!manager) throw new Error(`${member.name} does not support ${this.#kind}s.`);
    return manager;
  }

  /** Creates an asset at the provider that the options name, or else at the one that choose gives. */
  async create<O extends object, A>(
    options: O | undefined,
    create: (manager: Manager<K>, options: O | undefined) => Promise<A>,
    choose: () => Promise<Member | undefined> = () => Promise.resolve(this.capable[0]),
  ): Promise<A> {
    const member = namedMember(this.#members, options) ?? (await choose());
    if (!member) throw new Error(`Could not create the ${this.#kind}: no provider has its sandbox.`);
    return this.remember(member, await create(this.managerAt(member), options && without(options, 'provider')));
  }

  async list<A>(...args: unknown[]): Promise<A[]> {
    const found = await listAll(this.capable, `list ${this.#kind}s`, this.#notify, async (member) => {
      const listed: unknown = await (this.managerAt(member) as AssetManager).list(...args);
      // Daytona answers with a page, whatever its types say.
      return (Array.isArray(listed) ? listed : listField(listed, 'items')) as A[];
    });
    // Backwards, so that a name in use at two providers stays with the earlier one.
    for (const { member, value } of [...found].reverse()) this.remember(member, value);
    return found.map(({ value }) => value);
  }

  /** Lists the assets if that could tell who holds this one. It never rejects. */
  async locate(reference: string): Promise<void> {
    if (this.possibleFor(reference).length > 1) await this.list().catch(() => undefined);
  }

  async delete(reference: string, ...args: unknown[]): Promise<void> {
    await this.locate(reference);
    await findFirst(this.possibleFor(reference), `delete ${this.#kind} ${reference}`, async (member) => {
      await this.managerAt(member).delete(reference, ...args);
      return true;
    });
    this.#holders.delete(reference);
  }
}
