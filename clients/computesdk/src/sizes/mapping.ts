import type { CreateOptions } from '../provider.js';
import { SHAPES, type Shape, type SizeClass } from './classes.js';

/** How to ask for a standard size from a provider whose package knows nothing of them. */
export interface Mapping {
  /** Smaller requests are raised to this. */
  smallest?: SizeClass;
  largest?: SizeClass;
  /** Why the provider cannot size this particular create, if it cannot. */
  unsupportedReason?(options: CreateOptions): string | undefined;
  options(shape: Shape, size: SizeClass): Record<string, unknown>;
}

/** The size that the provider creates for a request, or undefined if the request is above its largest. */
export function sizeCreated({ smallest = 'xs', largest = '2xl' }: Mapping, size: SizeClass): SizeClass | undefined {
  const { memoryMiB } = SHAPES[size];
  if (memoryMiB > SHAPES[largest].memoryMiB) return undefined;
  return memoryMiB < SHAPES[smallest].memoryMiB ? smallest : size;
}
