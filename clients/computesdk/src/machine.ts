import { sameShape, SHAPES, type Shape, type SizeClass } from './sizes/classes.js';
import { positive } from './values.js';

/** What a sandbox is priced by. */
export interface Machine {
  /** A vendor's own name stands for a size whose shape we do not know. AutoPilot shows it as unpriced, and does not guess. */
  size?: Shape | string | undefined;
  /** A type such as "H100" or "H100:2", or a count of GPUs of no stated type. */
  gpu?: string | number | undefined;
}

/** A machine as AutoPilot's API takes it. */
export interface MachineFields {
  size_class?: string;
  vcpus?: number;
  memory_mib?: number;
  gpu?: string | number | undefined;
}

/** A machine that has the requested size goes by that size's name. */
export function machineFields({ size, gpu }: Machine, requested?: SizeClass): MachineFields {
  if (typeof size !== 'object') return { ...(size && { size_class: size }), gpu };
  if (requested && sameShape(SHAPES[requested], size)) return { size_class: requested, gpu };
  return { vcpus: size.vcpus, memory_mib: size.memoryMiB, gpu };
}

/** Returns a shape only if both of its parts are known. */
export function shapeOf(vcpus: unknown, memoryMiB: unknown): Shape | undefined {
  const shape = { vcpus: positive(vcpus) ?? 0, memoryMiB: Math.round(positive(memoryMiB) ?? 0) };
  return shape.vcpus && shape.memoryMiB ? shape : undefined;
}

/** Reads a GPU option. A list of acceptable types leaves the type open, unless it has only one. */
export function gpuOf(type: unknown, count?: unknown): Machine['gpu'] {
  const only: unknown = Array.isArray(type) && type.length <= 1 ? type[0] : type;
  const number = positive(count);
  if (typeof only === 'string' && only.trim()) return number && number > 1 ? `${only}:${number}` : only;
  return number ?? positive(only) ?? (only ? 1 : undefined);
}
