import { field, normalize } from '../values.js';
import { SIZE_CLASSES, type SizeClass } from './classes.js';
import { InstanceSizeError } from './error.js';

const RESOURCE_OPTIONS = [
  'cpu', 'cpuLimit', 'cpus', 'vcpus',
  'memory', 'memoryMiB', 'memMiB', 'memoryMb',
  'resources', 'launch_parameters', 'deploymentPlan', 'size', 'vmTier',
];

/** The size that a create asks for, if any. */
export function readSize(options: object): SizeClass | undefined {
  const given = field(options, 'sizeClass');
  return given === undefined || given === null ? undefined : checkSize(given, options);
}

/** Throws InstanceSizeError unless this is a size's name and the options set no resources of their own. */
export function checkSize(given: unknown, options: object): SizeClass {
  const size = SIZE_CLASSES.find((name) => typeof given === 'string' && name === normalize(given));
  if (!size) {
    const shown = typeof given === 'string' ? `"${given}"` : `a value of type ${typeof given}`;
    throw new InstanceSizeError('invalid', `${shown} is not a size. Use one of ${SIZE_CLASSES.join(', ')}.`);
  }
  const conflicts = RESOURCE_OPTIONS.filter((name) => (field(options, name) ?? undefined) !== undefined);
  if (conflicts.length > 0) {
    throw new InstanceSizeError('conflict', `cannot be combined with ${conflicts.join(', ')}. Remove one or the other.`);
  }
  return size;
}
