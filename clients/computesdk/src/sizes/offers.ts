import { omit, type WrappedProvider } from '../wrapped-provider.js';
import type { CreateOptions } from '../provider.js';
import { field, errorMessage } from '../values.js';
import { sameShape, SHAPES, type Shape, type SizeClass } from './classes.js';
import { sizeCreated } from './mapping.js';
import { SIZES_CONTRACT, type RefusalStatus, type RefusedSize } from './resolution.js';

/** A provider that can create the size, and how to ask it. */
export interface Offer {
  member: WrappedProvider;
  /** What it really creates, which can be more than was asked. */
  shape: Shape;
  options: CreateOptions;
  /** Our mapping had to raise the size, so this offer is used only if no other is exact. */
  lastResort: boolean;
  isExact: boolean;
}

interface Decline {
  member: WrappedProvider;
  status: RefusalStatus;
  reason: string;
}

export type Offers = [Offer, ...Offer[]];

/** The providers that can create a size, in list order, or why none can. */
export function offersFor(
  members: readonly WrappedProvider[],
  size: SizeClass,
  options: CreateOptions,
): { offers: Offers } | { refusal: RefusedSize } {
  const results = members.map((member) => offerFrom(member, size, options));
  const [first, ...rest] = results.filter((result) => 'shape' in result);
  if (first) return { offers: [first, ...rest] };

  const declines = results.filter((result) => 'status' in result);
  return { refusal: refusal(size, declines) };
}

/** Leaves out the last resorts, if any offer is exact. */
export function preferExact(offers: Offers): Offers {
  const [first, ...rest] = offers.filter(({ lastResort }) => !lastResort);
  return first && offers.some(({ isExact }) => isExact) ? [first, ...rest] : offers;
}

/** The shape to compare prices at. A saving counts only for a sandbox of the shape that was routed. */
export function comparedShape(size: SizeClass, offers: Offers): Shape {
  const [{ shape }] = offers;
  return offers.every((offer) => sameShape(offer.shape, shape)) ? shape : SHAPES[size];
}

function offerFrom(member: WrappedProvider, size: SizeClass, options: CreateOptions): Offer | Decline {
  const native = nativeOffer(member, size, options);
  if (native && field(native, 'status') !== 'unknown') return native;
  const result = mappedOffer(member, size, options) ?? native;
  return result ?? { member, status: 'unsupported', reason: 'cannot size a sandbox at creation' };
}

function nativeOffer(member: WrappedProvider, size: SizeClass, given: CreateOptions): Offer | Decline | undefined {
  const { sizes } = member.provider;
  if (sizes?.contract !== SIZES_CONTRACT || !sizes.resolve) return undefined;
  const options = { ...given, sizeClass: size };
  try {
    const resolution = sizes.resolve(size, options);
    if (resolution.status !== 'supported') return { member, status: resolution.status, reason: resolution.reason };
    const shape = { ...SHAPES[size], ...resolution.resolved };
    return { member, shape, options, lastResort: false, isExact: sameShape(shape, SHAPES[size]) };
  } catch (error) {
    return { member, status: 'unavailable', reason: errorMessage(error) };
  }
}

function mappedOffer(member: WrappedProvider, size: SizeClass, given: CreateOptions): Offer | Decline | undefined {
  const mapping = member.vendor.sizing;
  if (!mapping) return undefined;
  const created = sizeCreated(mapping, size);
  if (!created) return { member, status: 'unsupported', reason: 'has no size that large' };
  const reason = mapping.unsupportedReason?.(given);
  if (reason) return { member, status: 'unsupported', reason };

  const shape = SHAPES[created];
  const options = { ...omit(given, 'sizeClass'), ...mapping.options(shape, created) };
  return { member, shape, options, lastResort: created !== size, isExact: created === size };
}

function refusal(size: SizeClass, declines: Decline[]): RefusedSize {
  const commonStatus = declines.every(({ status }) => status === declines[0]?.status) ? declines[0]?.status : undefined;
  const reasons = declines.map(({ member, reason }) => `${member.name}: ${reason}`);
  return {
    requested: { sizeClass: size, ...SHAPES[size] },
    provenance: 'adapter-declared',
    status: commonStatus ?? 'unsupported',
    reason: `no provider can create ${size} (${reasons.join('; ')}).`,
  };
}
