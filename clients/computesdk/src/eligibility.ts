import type { Assets } from './assets.js';
import { namedProvider, type WrappedProvider } from './wrapped-provider.js';
import type { CreateOptions } from './provider.js';
import { field, listField } from './values.js';

/** The providers that a create may use, before its size is considered. */
export interface Eligible {
  members: readonly WrappedProvider[];
  /** Whether AutoPilot may choose among them. */
  routable: boolean;
}

export function eligibleProviders(options: CreateOptions, members: readonly WrappedProvider[], assets: Assets): Eligible {
  const fixed = namedProvider(members, options) ?? ownerOfAssets(options, assets);
  if (fixed) return { members: [fixed], routable: false };

  // A provider without snapshots ignores snapshotId, and would start an empty sandbox.
  const { capable } = assets.snapshots;
  if (options.snapshotId) return { members: capable.length > 0 ? capable : members, routable: false };

  // A create with an unknown volume is not routed, because the cheapest provider is no more likely to have it than the first.
  return { members, routable: listField(options, 'volumes').length === 0 };
}

function ownerOfAssets(options: CreateOptions, { snapshots, volumes, templates }: Assets): WrappedProvider | undefined {
  const owners = [
    snapshots.ownerOf(options.snapshotId),
    // Several providers take a snapshot's id as a template.
    templates.ownerOf(options.templateId) ?? snapshots.ownerOf(options.templateId),
    ...listField(options, 'volumes').map((mount) => volumes.ownerOf(field(mount, 'volume'))),
  ];
  const distinct = [...new Set(owners)].filter((owner) => owner !== undefined);
  if (distinct.length > 1) {
    const names = distinct.map(({ name }) => name).join(' and ');
    throw new Error(`This create uses snapshots or volumes held by ${names}, but a sandbox runs on one provider.`);
  }
  return distinct[0];
}
