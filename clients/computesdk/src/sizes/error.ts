import * as computesdk from 'computesdk';
import { field } from '../values.js';
import type { RefusalStatus, SizeResolution } from './resolution.js';

type Code = 'invalid' | 'conflict' | RefusalStatus;

export interface InstanceSizeError extends Error {
  readonly code: Code;
  readonly fallback: false;
  readonly resolution?: SizeResolution | undefined;
}

type Constructor = new (code: Code, message: string, resolution?: SizeResolution) => InstanceSizeError;

class OwnInstanceSizeError extends Error implements InstanceSizeError {
  override readonly name = 'InstanceSizeError';
  readonly fallback = false;

  constructor(
    readonly code: Code,
    message: string,
    readonly resolution?: SizeResolution,
  ) {
    super(`sizeClass: ${message}`);
  }
}

/** ComputeSDK's own class where it has one (4.1.15 and later), so that `instanceof` works with either import. */
export const InstanceSizeError: Constructor =
  (field(computesdk, 'InstanceSizeError') as Constructor | undefined) ?? OwnInstanceSizeError;
