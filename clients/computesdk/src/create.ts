import type { Assets } from './assets.js';
import { without, type Member } from './members.js';
import { poolFor } from './pool.js';
import type { CreateOptions, Sandbox } from './provider.js';
import type { Attempt, Recorder } from './reports/recorder.js';
import type { Tags } from './reports/tags.js';
import type { Router } from './router.js';
import type { Sandboxes } from './sandboxes.js';
import { combine, type Refusal } from './search.js';
import { sizeFields, type SizeClass } from './sizes/classes.js';
import { InstanceSizeError } from './sizes/error.js';
import { comparedShape, offersFor } from './sizes/offers.js';
import { readSize } from './sizes/request.js';
import { waitUpTo } from './time.js';
import { field } from './values.js';

const SNAPSHOT_SEARCH_MS = 2_000;

export interface Parts {
  members: readonly Member[];
  assets: Assets;
  router: Router;
  recorder: Recorder;
  sandboxes: Sandboxes;
  fallbackOnError: boolean;
}

export async function createSandbox(parts: Parts, options: CreateOptions): Promise<Sandbox> {
  const { snapshotId, provider, signal } = options;
  throwIfAborted(signal);
  const size = readSize(options);
  const tags = parts.recorder.readTags(options);
  if (snapshotId && !provider) await waitUpTo(SNAPSHOT_SEARCH_MS, parts.assets.snapshots.locate(snapshotId), signal);
  return size ? createSized(parts, size, options, tags) : createUnsized(parts, options, tags);
}

/** One provider is tried, as in ComputeSDK, which does not fall back from a sized create. */
async function createSized(parts: Parts, size: SizeClass, options: CreateOptions, tags?: Tags): Promise<Sandbox> {
  const pool = poolFor(options, parts.members, parts.assets);
  const result = offersFor(pool.members, size, without(options, 'provider'));
  if ('refusal' in result) throw new InstanceSizeError(result.refusal.status, result.refusal.reason, result.refusal);

  const { offers } = result;
  const names = offers.map(({ member }) => member.name);
  const decision = pool.routable
    ? await parts.router.decide(names, sizeFields(size, comparedShape(size, offers)), options.signal)
    : undefined;
  const offer = offers.find(({ member }) => member.name === decision?.provider) ?? offers[0];
  return start(parts, { ...offer, tags, size: sizeFields(size, offer.shape), decisionId: decision?.id });
}

async function createUnsized(parts: Parts, options: CreateOptions, tags?: Tags): Promise<Sandbox> {
  const forwarded = without(without(options, 'provider'), 'sizeClass');
  const refusals: Refusal[] = [];
  for (const member of poolFor(options, parts.members, parts.assets).members) {
    try {
      return await start(parts, { member, options: forwarded, tags });
    } catch (error) {
      const aborted = options.signal?.aborted === true || field(error, 'name') === 'AbortError';
      if (aborted || !parts.fallbackOnError || field(error, 'fallback') === false) throw error;
      refusals.push({ member, error });
    }
  }
  throw combine('create a sandbox', refusals);
}

async function start({ assets, recorder, sandboxes }: Parts, attempt: Attempt): Promise<Sandbox> {
  const { member, options } = attempt;
  throwIfAborted(options.signal);
  const outcome = recorder.begin(attempt);
  let sandbox: Sandbox;
  try {
    sandbox = await member.sandboxes.create(options);
  } catch (error) {
    outcome.failed(error);
    throw error;
  }
  outcome.started(sandbox);
  // Some providers list no snapshots, so this may be the only proof of who holds one.
  if (member.provider.snapshot && !assets.snapshots.of(options.snapshotId)) assets.snapshots.remember(member, options.snapshotId);
  return sandboxes.adoptNew(member, sandbox);
}

/** ComputeSDK knows an abort by this name, which the signal's own reason need not have. */
function throwIfAborted(signal: AbortSignal | undefined): void {
  if (!signal?.aborted) return;
  throw Object.assign(new Error('The create was aborted.', { cause: signal.reason }), { name: 'AbortError' });
}
