import { admit } from './admission.js';
import type { Assets } from './assets.js';
import type { BudgetStops } from './budget-stops.js';
import { eligibleProviders } from './eligibility.js';
import { BudgetExceededError } from './errors.js';
import { combineErrors, type ProviderFailure } from './fan-out.js';
import { machineFields } from './machine.js';
import type { Moves } from './moves.js';
import type { CreateOptions, Sandbox } from './provider.js';
import type { Outbox } from './reports/outbox.js';
import type { Attempt, Recorder } from './reports/recorder.js';
import type { Tags } from './reports/tags.js';
import type { Router } from './router.js';
import type { Sandboxes } from './sandboxes.js';
import type { SizeClass } from './sizes/classes.js';
import { InstanceSizeError } from './sizes/error.js';
import { comparedShape, offersFor, preferExact, type Offer, type Offers } from './sizes/offers.js';
import { readSize } from './sizes/request.js';
import { withTimeout } from './time.js';
import { field } from './values.js';
import { omit, type WrappedProvider } from './wrapped-provider.js';

const SNAPSHOT_SEARCH_MS = 2_000;

export interface Dependencies {
  members: readonly WrappedProvider[];
  assets: Assets;
  moves: Moves;
  router: Router;
  outbox: Outbox;
  recorder: Recorder;
  sandboxes: Sandboxes;
  budgetStops: BudgetStops;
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
async function createSized(deps: Dependencies, sizeClass: SizeClass, options: CreateOptions, tags?: Tags): Promise<Sandbox> {
  const { members, routable } = eligibleProviders(options, deps.members, deps.assets);
  const result = offersFor(members, sizeClass, omit(options, 'provider'));
  if ('refusal' in result) throw new InstanceSizeError(result.refusal.status, result.refusal.reason, result.refusal);

  const [first = result.offers[0].member] = members;
  const offers: Offers = routable ? deps.moves.routable(result.offers, first, options) : [preferExact(result.offers)[0]];
  const gpuOf = (offer: Offer) => deps.recorder.readMachine(offer.member, offer.options).gpu;
  const question = {
    providers: offers.map(({ member }) => member.name),
    machine: machineFields({ size: comparedShape(sizeClass, offers), gpu: gpuOf(offers[0]) }, sizeClass),
    tags,
  };
  const decision = await admit(deps.router, deps.outbox, question, options.signal);

  const offer = offers.find(({ member }) => member.name === decision?.provider) ?? offers[0];
  return start(deps, {
    member: offer.member,
    options: offer.options,
    tags,
    sizeClass,
    machine: { size: offer.shape, gpu: gpuOf(offer) },
    decisionId: routable ? decision?.id : undefined,
    reservationId: decision?.reservationId,
  });
}

async function createUnsized(deps: Dependencies, given: CreateOptions, tags?: Tags): Promise<Sandbox> {
  const options = omit(omit(given, 'provider'), 'sizeClass');
  const failures: ProviderFailure[] = [];
  for (const member of eligibleProviders(given, deps.members, deps.assets).members) {
    const failed = failures[0]?.member;
    if (failed && !deps.moves.mayFallBack(failed, member, options)) continue;
    try {
      // Each provider is asked about by itself, because a budget may cover only one of them.
      const machine = deps.recorder.readMachine(member, options);
      const question = { providers: [member.name], machine: machineFields(machine), tags };
      const decision = await admit(deps.router, deps.outbox, question, options.signal);
      return await start(deps, { member, options, tags, machine, reservationId: decision?.reservationId });
    } catch (error) {
      // A fallback that has no room is passed over, so that the app still sees why its first provider failed.
      const isSkipped = failed !== undefined && error instanceof BudgetExceededError;
      if (!isSkipped && !(deps.fallbackOnError && isSafeToRetry(error, options))) throw error;
      failures.push({ member, error });
    }
  }
  throw combineErrors('create a sandbox', failures);
}

function isSafeToRetry(error: unknown, { signal }: CreateOptions): boolean {
  return signal?.aborted !== true && field(error, 'name') !== 'AbortError' && field(error, 'fallback') !== false;
}

async function start({ assets, recorder, sandboxes, budgetStops }: Dependencies, attempt: Attempt): Promise<Sandbox> {
  const { member, options } = attempt;
  if (options.signal?.aborted) recorder.release(member.name, attempt.reservationId);
  throwIfAborted(options.signal);

  const outcome = recorder.begin(attempt);
  let sandbox: Sandbox;
  try {
    sandbox = await member.sandboxes.create(options);
  } catch (error) {
    outcome.failed(error);
    throw error;
  }
  const lifecycle = outcome.started(sandbox);
  budgetStops.watch();
  // Some providers list no snapshots, so a successful create may be the only sign of which provider owns one.
  if (member.provider.snapshot && !assets.snapshots.ownerOf(options.snapshotId)) {
    assets.snapshots.remember(member, options.snapshotId);
  }
  return sandboxes.trackNew(member, sandbox, lifecycle);
}

/** ComputeSDK recognizes an abort by the name AbortError, which the signal's own reason may not have. */
function throwIfAborted(signal: AbortSignal | undefined): void {
  if (!signal?.aborted) return;
  throw Object.assign(new Error('The create was aborted.', { cause: signal.reason }), { name: 'AbortError' });
}
