import { omit, type WrappedProvider } from '../wrapped-provider.js';
import type { CreateOptions } from '../provider.js';
import { SHAPES, SIZE_CLASSES, type SizeClass } from './classes.js';
import { offersFor } from './offers.js';
import { checkSize } from './request.js';
import { SIZES_CONTRACT, type SizeResolution, type Sizes } from './resolution.js';

/** The wrapper's `sizes` member. From 4.1.15, compute refuses every sized create to a provider that lacks one. */
export function sizesContract(membersFor: (options: CreateOptions) => readonly WrappedProvider[]): Sizes {
  const resolve = (sizeClass: SizeClass, options: CreateOptions = {}): SizeResolution => {
    const size = checkSize(sizeClass, options);
    const result = offersFor(membersFor(options), size, omit(options, 'provider'));
    if ('refusal' in result) return result.refusal;
    // The provider is not chosen until the create, so the requested shape is all that can be promised.
    return {
      requested: { sizeClass: size, ...SHAPES[size] },
      provenance: 'adapter-declared',
      status: 'supported',
      resolved: { ...SHAPES[size] },
      nativeOptions: {},
    };
  };
  return {
    contract: SIZES_CONTRACT,
    resolve,
    list: (options) => SIZE_CLASSES.map((size) => resolve(size, options)),
  };
}
