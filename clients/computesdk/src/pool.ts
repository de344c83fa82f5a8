import type { Assets } from './assets.js';
import { namedMember, type Member } from './members.js';
import type { CreateOptions } from './provider.js';
import { field, listField } from './values.js';

/** The providers that a create may use, before its size is considered. */
export interface Pool {
  members: readonly Member[];
  /** Whether AutoPilot may choose among them. */
  routable: boolean;
}

export function poolFor(options: CreateOptions, members: readonly Member[], assets: Assets): Pool {
  const fixed = namedMember(members, options) ?? holderOfAssets(options, assets);
  if (fixed) return { members: [fixed], routable: false };

  // A provider without snapshots ignores snapshotId, and would start an empty sandbox.
  const { capable } = assets.snapshots;
  if (options.snapshotId) return { members: capable.length > 0 ? capable : members, routable: false };

  // A volume that was never seen is somewhere, and the cheapest provider is no likelier to have it than the first.
  return { members, routable: listField(options, 'volumes').length === 0 };
}

function holderOfAssets(options: CreateOptions, { snapshots, volumes, templates }: Assets): Member | undefined {
  const holders = [
    snapshots.of(options.snapshotId),
    // Several providers take a snapshot's id as a template.
    templates.of(options.templateId) ?? snapshots.of(options.templateId),
    ...listField(options, 'volumes').map((mount) => volumes.of(field(mount, 'volume'))),
  ];
  const distinct = [...new Set(holders)].filter((holder) => holder !== undefined);
  if (distinct.length > 1) {
    const names = distinct.map(({ name }) => name).join(' and ');
    throw new Error(`This create uses snapshots or volumes held by ${names}, but a sandbox runs on one provider.`);
  }
  return distinct[0];
}
