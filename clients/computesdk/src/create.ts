import type { Assets } from './assets.js';
import { omit, type WrappedProvider } from './wrapped-provider.js';
import { eligibleProviders } from './eligibility.js';
import type { CreateOptions, Sandbox } from './provider.js';
import type { Attempt, Recorder } from './reports/recorder.js';
import type { Tags } from './reports/tags.js';
import type { Router } from './router.js';
import type { Sandboxes } from './sandboxes.js';
import { combineErrors, type ProviderFailure } from './fan-out.js';
import { sizeFields, type SizeClass } from './sizes/classes.js';
import { InstanceSizeError } from './sizes/error.js';
import { comparedShape, offersFor } from './sizes/offers.js';
import { readSize } from './sizes/request.js';
import { withTimeout } from './time.js';
import { field } from './values.js';

const SNAPSHOT_SEARCH_MS = 2_000;

export interface Dependencies {
  members: readonly WrappedProvider[];
  assets: Assets;
  router: Router;
  recorder: Recorder;
  sandboxes: Sandboxes;
  fallbackOnError: boolean;
}

export async function createSandbox(deps: Dependencies, options: CreateOptions): Promise<Sandbox> {
  const { snapshotId, provider, signal } = options;
  throwIfAborted(signal);
  const size = readSize(options);
  const tags = deps.recorder.readTags(options);
  if (snapshotId && !provider) await withTimeout(SNAPSHOT_SEARCH_MS, deps.assets.snapshots.locate(snapshotId), signal);
  return size ? createSized(deps, size, options, tags) : createUnsized(deps, options, tags);
}

/** One provider is tried, as in ComputeSDK, which does not fall back from a sized create. */
async function createSized(deps: Dependencies, size: SizeClass, options: CreateOptions, tags?: Tags): Promise<Sandbox> {
  const eligible = eligibleProviders(options, deps.members, deps.assets);
  const result = offersFor(eligible.members, size, omit(options, 'provider'));
  if ('refusal' in result) throw new InstanceSizeError(result.refusal.status, result.refusal.reason, result.refusal);

  const { offers } = result;
  const names = offers.map(({ member }) => member.name);
  const decision = eligible.routable
    ? await deps.router.decide(names, sizeFields(size, comparedShape(size, offers)), options.signal)
    : undefined;
  const offer = offers.find(({ member }) => member.name === decision?.provider) ?? offers[0];
  return start(deps, { ...offer, tags, size: sizeFields(size, offer.shape), decisionId: decision?.id });
}

async function createUnsized(deps: Dependencies, options: CreateOptions, tags?: Tags): Promise<Sandbox> {
  const forwarded = omit(omit(options, 'provider'), 'sizeClass');
  const failures: ProviderFailure[] = [];
  for (const member of eligibleProviders(options, deps.members, deps.assets).members) {
    try {
      return await start(deps, { member, options: forwarded, tags });
    } catch (error) {
      const aborted = options.signal?.aborted === true || field(error, 'name') === 'AbortError';
      if (aborted || !deps.fallbackOnError || field(error, 'fallback') === false) throw error;
      failures.push({ member, error });
    }
  }
  throw combineErrors('create a sandbox', failures);
}

async function start({ assets, recorder, sandboxes }: Dependencies, attempt: Attempt): Promise<Sandbox> {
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
  // Some providers list no snapshots, so a successful create may be the only sign of which provider owns one.
  if (member.provider.snapshot && !assets.snapshots.ownerOf(options.snapshotId)) {
    assets.snapshots.remember(member, options.snapshotId);
  }
  return sandboxes.trackNew(member, sandbox);
}

/** ComputeSDK recognizes an abort by the name AbortError, which the signal's own reason may not have. */
function throwIfAborted(signal: AbortSignal | undefined): void {
  if (!signal?.aborted) return;
  throw Object.assign(new Error('The create was aborted.', { cause: signal.reason }), { name: 'AbortError' });
}
