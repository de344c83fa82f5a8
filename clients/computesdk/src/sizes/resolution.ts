// The types of ComputeSDK's size contract, which computesdk 4.1.4 does not export.
import type { Shape, SizeClass } from './classes.js';

export const SIZES_CONTRACT = 'computesdk.instance-sizes.v1';

export type RefusalStatus = 'unknown' | 'unsupported' | 'unconfigured' | 'unavailable' | 'requires-build';

interface Resolution {
  requested: Shape & { sizeClass: SizeClass };
  provenance: 'adapter-declared';
}

export interface SupportedSize extends Resolution {
  status: 'supported';
  resolved: Shape;
  nativeOptions: Record<string, unknown>;
}

export interface RefusedSize extends Resolution {
  status: RefusalStatus;
  reason: string;
}

export type SizeResolution = SupportedSize | RefusedSize;

export interface Sizes {
  readonly contract: typeof SIZES_CONTRACT;
  resolve(sizeClass: SizeClass, options?: object): SizeResolution;
  list(options?: object): SizeResolution[];
}
