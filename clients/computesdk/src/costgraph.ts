import { assetManagers, trackAssets, type AssetManagers } from './assets.js';
import { BudgetStops } from './budget-stops.js';
import { createSandbox } from './create.js';
import { Moves } from './moves.js';
import { wrapProviders, WRAPPER_NAME } from './wrapped-provider.js';
import { readDuration, readSettings, type CostGraphOptions } from './options.js';
import { eligibleProviders } from './eligibility.js';
import type { Provider, SandboxManager, SandboxOf } from './provider.js';
import { Outbox } from './reports/outbox.js';
import { Recorder } from './reports/recorder.js';
import { Router } from './router.js';
import { Sandboxes } from './sandboxes.js';
import { sizesContract } from './sizes/contract.js';
import type { Sizes } from './sizes/resolution.js';

export interface CostGraphProvider<S> extends AssetManagers {
  readonly name: 'costgraph';
  readonly instances: Required<SandboxManager<S>>;
  /** The same manager as `instances`, under the name that computesdk 4.1.4 uses. */
  readonly sandbox: Required<SandboxManager<S>>;
  readonly sizes: Sizes;
  /** Waits until the reports queued so far have been sent, for at most `ms` (default 10,000). It never rejects. */
  flush(ms?: number): Promise<void>;
}

/** Wraps ComputeSDK providers in one, which lets AutoPilot choose among them and reports each start and stop. */
export function costgraph<P extends Provider>(options: CostGraphOptions<P>): CostGraphProvider<SandboxOf<P>> {
  const members = wrapProviders(options.providers);
  const settings = readSettings(options);
  const { notify, fallbackOnError } = settings;
  const router = new Router(settings, ({ provider, reservationId }) => recorder.release(provider, reservationId));
  // A budget counts a sandbox until its stop arrives, so under one, reports do not wait to share a batch.
  const outbox = new Outbox(settings, () => router.isBudgeted);
  const recorder: Recorder = new Recorder(outbox, notify);
  const sandboxes = new Sandboxes(members, recorder, notify);
  const assets = trackAssets(members, notify);
  const moves = new Moves(settings.safeToLose, notify);
  const budgetStops = new BudgetStops(settings, sandboxes);
  const deps = { members, assets, moves, router, outbox, recorder, sandboxes, budgetStops, fallbackOnError };

  const manager = {
    create: (createOptions) => createSandbox(deps, { ...createOptions }),
    getById: (...args) => sandboxes.getById(...args),
    list: (...args) => sandboxes.list(...args),
    destroy: (...args) => sandboxes.destroy(...args),
  } satisfies SandboxManager as Required<SandboxManager<SandboxOf<P>>>;

  return {
    name: WRAPPER_NAME,
    instances: manager,
    sandbox: manager,
    sizes: sizesContract((createOptions) => eligibleProviders(createOptions, members, assets).members),
    ...assetManagers(assets, sandboxes),
    flush: (ms) => recorder.flush(readDuration('The limit of flush()', ms, 10_000, notify)),
  };
}
