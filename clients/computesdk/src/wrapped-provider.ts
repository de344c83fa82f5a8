import type { FullProvider, Provider, SandboxManager } from './provider.js';
import { field, normalize, textField } from './values.js';
import { VENDORS } from './vendors/index.js';
import { unknownVendor } from './vendors/unknown.js';
import type { Vendor } from './vendors/vendor.js';

export const WRAPPER_NAME = 'costgraph';

/** One of the wrapped providers. */
export interface WrappedProvider {
  /** The name as the provider spells it. */
  readonly name: string;
  /** The normalized name, for comparing and for this package's tables. */
  readonly key: string;
  readonly provider: FullProvider;
  readonly sandboxes: SandboxManager;
  readonly vendor: Vendor;
  /** What the provider's factory was given, as in e2b({ timeout }). Only its manager shows that. */
  readonly config: unknown;
}

/** Validates the providers option, and throws if it is empty or has an invalid or repeated provider. */
export function wrapProviders(providers: readonly Provider[]): WrappedProvider[] {
  if (!Array.isArray(providers) || providers.length === 0) {
    throw new TypeError('costgraph: providers must list at least one ComputeSDK provider.');
  }
  const members = providers.map(wrapProvider);
  const repeated = members.find(({ key }, index) => members.findIndex((other) => other.key === key) < index);
  if (repeated) throw new TypeError(`costgraph: two providers are named "${repeated.name}". Each needs its own name.`);
  return members;
}

function wrapProvider(provider: Provider | undefined, index: number): WrappedProvider {
  const sandboxes = provider?.instances ?? provider?.sandbox;
  if (!provider || !sandboxes || typeof field(sandboxes, 'create') !== 'function') {
    throw new TypeError(`costgraph: providers[${index}] is not a provider. Call its factory, as in e2b({ apiKey }).`);
  }
  const name = textField(provider, 'name');
  if (!normalize(name)) throw new TypeError(`costgraph: providers[${index}] has no name.`);
  const key = normalize(name);
  return { name, key, provider, sandboxes, vendor: VENDORS.get(key) ?? unknownVendor, config: field(sandboxes, 'config') };
}

/** Returns the provider that a call's `provider` option names, if it names one. */
export function namedProvider(members: readonly WrappedProvider[], options: unknown): WrappedProvider | undefined {
  const name = textField(options, 'provider');
  const key = normalize(name);
  const member = members.find((candidate) => candidate.key === key);
  if (member || key === '' || key === WRAPPER_NAME) return member;
  throw new Error(`costgraph: no provider is named "${name}". It has ${members.map((each) => each.name).join(', ')}.`);
}

/** Some providers forward options that they do not know to their vendor, so ours must not reach them. */
export function omit<T extends object>(options: T, name: 'provider' | 'sizeClass'): T {
  if (!(name in options)) return options;
  return Object.fromEntries(Object.entries(options).filter(([key]) => key !== name)) as T;
}
