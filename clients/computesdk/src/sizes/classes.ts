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
