export type SizeClass = 'xs' | 'sm' | 'md' | 'lg' | 'xl' | '2xl';

export interface Shape {
  vcpus: number;
  memoryMiB: number;
}

export const SHAPES: Readonly<Record<SizeClass, Shape>> = {
  xs: { vcpus: 1, memoryMiB: 1024 },
  sm: { vcpus: 1, memoryMiB: 2048 },
  md: { vcpus: 2, memoryMiB: 4096 },
  lg: { vcpus: 4, memoryMiB: 8192 },
  xl: { vcpus: 8, memoryMiB: 16384 },
  '2xl': { vcpus: 16, memoryMiB: 32768 },
};

export const SIZE_CLASSES = Object.keys(SHAPES) as readonly SizeClass[];

export function sameShape(a: Shape, b: Shape): boolean {
  return a.vcpus === b.vcpus && a.memoryMiB === b.memoryMiB;
}

/** A size as AutoPilot's API takes it. */
export type SizeFields = { size_class: SizeClass } | { vcpus: number; memory_mib: number };

/** Returns the class or the real shape but never both, because the server would prefer the class. */
export function sizeFields(requested: SizeClass, real: Shape): SizeFields {
  return sameShape(SHAPES[requested], real) ? { size_class: requested } : { vcpus: real.vcpus, memory_mib: real.memoryMiB };
}
