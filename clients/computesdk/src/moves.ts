import type { Notify } from './errors.js';
import type { CreateOptions } from './provider.js';
import { preferExact, type Offer, type Offers } from './sizes/offers.js';
import { field } from './values.js';
import { unknownVendor } from './vendors/unknown.js';
import type { WrappedProvider } from './wrapped-provider.js';

/** These say nothing about the sandbox itself. */
const NEUTRAL_OPTIONS = ['metadata', 'signal', 'sizeClass', 'provider'];

/** A create with one of these goes to the provider that holds the asset, which is decided elsewhere. */
const ASSET_OPTIONS = ['snapshotId', 'volumes'];

/** Several providers honor these, but a value names something of one provider's own. */
const LOCAL_OPTIONS = ['templateId', 'gpu'];

/** A provider that we know and that does not list one of these ignores it. Any other option may be one of its vendor's own. */
const COMMON_OPTIONS = ['envs', 'image', 'name', 'ports', 'runtime', 'templateId', 'timeout'];

/** A provider's factory takes these as defaults for its creates. */
const FACTORY_OPTIONS = ['image', 'ports', 'runtime', 'timeout'];

const MAX_NOTICES = 100;

type Option = [name: string, value: unknown];

/** Decides where a create may go, other than to its first provider, without becoming another sandbox. */
export class Moves {
  readonly #ignored: ReadonlySet<string>;
  readonly #notify: Notify;
  readonly #told = new Set<string>();

  constructor(safeToLose: readonly string[], notify: Notify) {
    this.#ignored = new Set([...NEUTRAL_OPTIONS, ...ASSET_OPTIONS, ...safeToLose]);
    this.#notify = notify;
  }

  /** The offers that routing may choose among, the baseline first. `first` is the first provider in the app's list. */
  routable(offers: Offers, first: WrappedProvider, options: CreateOptions): Offers {
    const given = this.#given(options);
    const preferred = preferExact(offers);
    const keepsAll = ({ member }: Offer) => lostBetween(first, member, given).length === 0;
    const baseline = preferred.find(keepsAll) ?? offers.find(keepsAll) ?? preferred[0];
    if (baseline.member !== first) this.#tellLost(first, baseline.member, given);

    const others = preferred.filter((offer) => offer !== baseline && this.#mayRoute(baseline.member, offer.member, given, options));
    return [baseline, ...others];
  }

  /** The app listed its fallbacks itself, so one is passed over only if we know that it would lose an option. */
  mayFallBack(from: WrappedProvider, to: WrappedProvider, options: CreateOptions): boolean {
    const lost = lostBetween(from, to, this.#given(options));
    if (lost.length === 0) return true;

    const isUnknown = to.vendor === unknownVendor;
    if (isUnknown) this.#tell('option_lost', `A failed create falls back from ${from.name}, though ${notHonored(to, lost)}.`);
    else this.#tellKept(`A failed create does not fall back from ${from.name} to ${to.name}`, notHonored(to, lost), lost);
    return isUnknown;
  }

  #mayRoute(from: WrappedProvider, to: WrappedProvider, given: Option[], options: CreateOptions): boolean {
    const obstacle = this.#obstacle(from, to, given, options);
    if (obstacle) this.#tellKept(`A create is not routed from ${from.name} to ${to.name}`, obstacle.reason, obstacle.names);
    return !obstacle;
  }

  #obstacle(from: WrappedProvider, to: WrappedProvider, given: Option[], options: CreateOptions) {
    for (const member of [to, from]) {
      const names = namesOf(given.filter((option) => !honors(member, option)));
      if (names.length > 0) return { names, reason: notHonored(member, names) + (member === from ? ', even without a move' : '') };
    }

    const local = namesOf(given.filter(isLocal));
    if (local.length > 0) return { names: local, reason: `its ${local.join(', ')} would mean something else there` };

    const unset = (name: string) => !this.#ignored.has(name) && !isSet(name, options[name]);
    const configured = FACTORY_OPTIONS.filter((name) => unset(name) && hasDefault(from, name) && !hasDefault(to, name));
    if (configured.length > 0) return { names: configured, reason: `only ${from.name} was set up with ${configured.join(', ')}` };

    if (unset('timeout') && !hasDefault(to, 'timeout') && from.vendor !== unknownVendor && lifetimeMs(to) < lifetimeMs(from)) {
      return { names: ['timeout'], reason: `with no timeout, ${to.name} would end the sandbox sooner` };
    }
    return undefined;
  }

  #given(options: CreateOptions): Option[] {
    return Object.entries<unknown>(options).filter(([name, value]) => !this.#ignored.has(name) && isSet(name, value));
  }

  #tellLost(first: WrappedProvider, baseline: WrappedProvider, given: Option[]): void {
    const outcome = `${first.name} cannot create this size, so it starts on ${baseline.name}`;
    const lost = lostBetween(first, baseline, given);
    const local = namesOf(given.filter((option) => isLocal(option) && honors(first, option) && honors(baseline, option)));
    if (lost.length > 0) this.#tell('option_lost', `${outcome}, which is not known to honor ${lost.join(', ')}.`);
    if (local.length > 0) this.#tell('option_lost', `${outcome}, where its ${local.join(', ')} must name one of ${baseline.name}'s own.`);
  }

  #tellKept(outcome: string, reason: string, names: string[]): void {
    this.#tell('move_skipped', `${outcome}, because ${reason}. To allow it, add ${names.join(', ')} to safeToLose.`);
  }

  /** An app makes the same kind of create again and again, and needs to hear of each kind once. */
  #tell(code: 'move_skipped' | 'option_lost', message: string): void {
    if (this.#told.has(message) || this.#told.size >= MAX_NOTICES) return;
    this.#told.add(message);
    this.#notify(code, message);
  }
}

/** The options that may take effect at one provider, and are not known to at another. */
function lostBetween(from: WrappedProvider, to: WrappedProvider, given: Option[]): string[] {
  const isIgnored = (option: Option) => from.vendor !== unknownVendor && COMMON_OPTIONS.includes(option[0]) && !honors(from, option);
  return from === to ? [] : namesOf(given.filter((option) => !honors(to, option) && !isIgnored(option)));
}

function honors({ vendor }: WrappedProvider, [name, value]: Option): boolean {
  const rule = Object.hasOwn(vendor.honors, name) && vendor.honors[name];
  return typeof rule === 'function' ? rule(value) : rule === true;
}

function isLocal([name, value]: Option): boolean {
  return LOCAL_OPTIONS.includes(name) || (name === 'image' && typeof value !== 'string');
}

function hasDefault(member: WrappedProvider, name: string): boolean {
  const value = field(member.config, name);
  return isSet(name, value) && honors(member, [name, value]);
}

function lifetimeMs({ vendor, config }: WrappedProvider): number {
  return vendor.limits?.({}, config).lifetimeMs ?? Infinity;
}

/** An empty `envs` or `ports` asks for nothing. Any other empty value may, as an allowlist with nothing on it closes the network. */
function isSet(name: string, value: unknown): boolean {
  if (value === undefined || value === null) return false;
  return !['envs', 'ports'].includes(name) || Object.keys(value).length > 0 || typeof value !== 'object';
}

function namesOf(options: Option[]): string[] {
  return options.map(([name]) => name);
}

function notHonored({ name }: WrappedProvider, names: string[]): string {
  return `${name} is not known to honor ${names.join(', ')}`;
}
