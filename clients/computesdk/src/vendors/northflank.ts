import type { Machine } from '../machine.js';
import { SHAPES, type Shape, type SizeClass } from '../sizes/classes.js';
import { field } from '../values.js';
import { arePortNumbers, isNodeOrPython, isText, type Vendor } from './vendor.js';

const PLAN_OF: Record<SizeClass, string> = {
  xs: 'nf-compute-100-1',
  sm: 'nf-compute-100-2',
  md: 'nf-compute-200',
  lg: 'nf-compute-400',
  xl: 'nf-compute-800-16',
  '2xl': 'nf-compute-1600-32',
};

/** The plans whose names do not end in their memory. */
const SHORT_PLANS: ReadonlyMap<string, Shape> = new Map([
  ['nf-compute-50', { vcpus: 0.5, memoryMiB: 1024 }],
  ['nf-compute-200', SHAPES.md],
  ['nf-compute-400', SHAPES.lg],
]);

function planSize(plan: unknown): Machine['size'] {
  if (typeof plan !== 'string') return undefined;
  const [, hundredths, gib] = /^nf-compute-(\d+)-(\d+)$/.exec(plan) ?? [];
  return gib ? { vcpus: Number(hundredths) / 100, memoryMiB: Number(gib) * 1024 } : (SHORT_PLANS.get(plan) ?? plan);
}

/** A Northflank sandbox runs until it is deleted, whatever its `timeout`. */
export const northflank: Vendor = {
  honors: { envs: true, image: isText, name: true, ports: arePortNumbers, runtime: isNodeOrPython },
  sizing: { options: (_shape, size) => ({ deploymentPlan: PLAN_OF[size] }) },
  machine: (options, config) => ({ size: planSize(options.deploymentPlan ?? field(config, 'deploymentPlan')) }),
};
