import type { Notify } from './errors.js';
import { AssetRegistry } from './asset-registry.js';
import type { WrappedProvider } from './wrapped-provider.js';
import type { SnapshotManager, TemplateManager, VolumeManager } from './provider.js';
import type { Sandboxes } from './sandboxes.js';
import { findFirst } from './fan-out.js';

export interface Assets {
  snapshots: AssetRegistry<'snapshot'>;
  volumes: AssetRegistry<'volume'>;
  templates: AssetRegistry<'template'>;
}

/** Each is present when at least one wrapped provider has it. */
export interface AssetManagers {
  readonly snapshot?: SnapshotManager;
  readonly volume?: VolumeManager;
  readonly template?: TemplateManager;
}

export function trackAssets(members: readonly WrappedProvider[], notify: Notify): Assets {
  return {
    snapshots: new AssetRegistry('snapshot', members, notify),
    volumes: new AssetRegistry('volume', members, notify),
    templates: new AssetRegistry('template', members, notify),
  };
}

export function assetManagers({ snapshots, volumes, templates }: Assets, sandboxes: Sandboxes): AssetManagers {
  return {
    ...(snapshots.capable.length > 0 && { snapshot: snapshotManager(snapshots, sandboxes) }),
    ...(volumes.capable.length > 0 && { volume: volumeManager(volumes) }),
    ...(templates.capable.length > 0 && { template: templateManager(templates) }),
  };
}

function snapshotManager(snapshots: Assets['snapshots'], sandboxes: Sandboxes): SnapshotManager {
  return {
    create: (sandboxId, options) =>
      snapshots.create(options, (manager, rest) => manager.create(sandboxId, rest), () => sandboxes.ownerOf(sandboxId)),
    list: (...args) => snapshots.list(...args),
    delete: (...args) => snapshots.delete(...args),
  };
}

function volumeManager(volumes: Assets['volumes']): VolumeManager {
  return {
    create: (options) => volumes.create(options, (manager, rest) => manager.create(rest)),
    async get(reference, ...args) {
      const found = await findFirst(volumes.possibleOwners(reference), `look up volume ${reference}`, (member) =>
        volumes.managerAt(member).get(reference, ...args),
      );
      return found ? volumes.remember(found.member, found.value) : null;
    },
    list: (...args) => volumes.list(...args),
    delete: (...args) => volumes.delete(...args),
  };
}

function templateManager(templates: Assets['templates']): TemplateManager {
  return {
    create: (options) => templates.create(options, (manager, rest) => manager.create(rest)),
    list: (...args) => templates.list(...args),
    delete: (...args) => templates.delete(...args),
  };
}
