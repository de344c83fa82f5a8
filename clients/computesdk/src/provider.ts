// What this package needs of a ComputeSDK provider, under the names of both 4.1.4 and 4.1.15.
import type { CreateSandboxOptions } from 'computesdk';
import type { SizeClass } from './sizes/classes.js';
import type { Sizes } from './sizes/resolution.js';
import { invoke } from './values.js';

export interface CreateOptions extends CreateSandboxOptions {
  /** A standard size. Only a create that has one is routed. */
  sizeClass?: SizeClass;
  /** The name of the provider to use, in place of routing. */
  provider?: string;
}

export interface Sandbox {
  readonly instanceId?: string;
  readonly sandboxId?: string;
  destroy(...args: unknown[]): Promise<unknown>;
}

export interface SandboxManager<S = Sandbox> {
  create(options?: CreateOptions): Promise<S>;
  getById(id: string, ...args: unknown[]): Promise<S | null>;
  list?(...args: unknown[]): Promise<S[]>;
  destroy(id: string, ...args: unknown[]): Promise<void>;
}

export interface AssetOptions {
  /** The name of the provider to use. */
  provider?: string;
  [option: string]: unknown;
}

/** Snapshots, volumes and templates are assets: each lives at one provider. */
export interface AssetManager<A = unknown> {
  list(...args: unknown[]): Promise<A[]>;
  delete(id: string, ...args: unknown[]): Promise<void>;
}

export interface Snapshot {
  id: string;
  provider: string;
  createdAt: Date | string;
  metadata?: Record<string, unknown>;
}

export interface SnapshotManager extends AssetManager<Snapshot> {
  create(sandboxId: string, options?: AssetOptions): Promise<Snapshot>;
}

export interface Volume {
  id?: string;
  name?: string;
}

export interface VolumeManager extends AssetManager<Volume> {
  create(options?: AssetOptions): Promise<Volume>;
  get(idOrName: string, ...args: unknown[]): Promise<Volume | null>;
}

export interface TemplateManager extends AssetManager {
  create(options?: object): Promise<unknown>;
}

export interface Provider {
  readonly name?: string;
  readonly instances?: SandboxManager;
  readonly sandbox?: SandboxManager;
}

/** Kept out of the options' type, so that a provider which types these members its own way still compiles. */
export interface FullProvider extends Provider {
  /** A provider may use this name for something else, so the contract must be checked. */
  readonly sizes?: Partial<Sizes>;
  readonly snapshot?: SnapshotManager;
  readonly volume?: VolumeManager;
  readonly template?: TemplateManager;
}

/** The type of sandbox that a provider creates. */
export type SandboxOf<P> = P extends { instances: { create(): Promise<infer S> } }
  ? S
  : P extends { sandbox?: { create(): Promise<infer S> } }
    ? S
    : never;

export function idOf(sandbox: Sandbox): string | undefined {
  return sandbox.instanceId ?? sandbox.sandboxId;
}

/** The object of the vendor's own SDK, if the sandbox gives one. */
export function instanceOf(sandbox: Sandbox): unknown {
  return invoke(sandbox, 'getInstance');
}
