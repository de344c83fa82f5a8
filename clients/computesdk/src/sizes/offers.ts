import { without, type Member } from '../members.js';
import type { CreateOptions } from '../provider.js';
import { field, messageOf } from '../values.js';
import { sameShape, SHAPES, type Shape, type SizeClass } from './classes.js';
import { MAPPINGS, sizeCreated } from './mappings.js';
import type { RefusalStatus, RefusedSize } from './resolution.js';

/** A provider that can create the size, and how to ask it. */
export interface Offer {
  member: Member;
  /** What it really creates, which can be more than was asked. */
  shape: Shape;
  options: CreateOptions;
  /** Our mapping had to raise the size, so this offer stands only if no other is exact. */
  lastResort: boolean;
}

interface Decline {
  member: Member;
  status: RefusalStatus;
  reason: string;
}

export type Offers = [Offer, ...Offer[]];

/** The providers that take part in a sized create, in list order, or why none can. */
export function offersFor(
  members: readonly Member[],
  size: SizeClass,
  options: CreateOptions,
): { offers: Offers } | { refusal: RefusedSize } {
  const answers = members.map((member) => answerOf(member, size, options));
  const able = answers.filter((answer) => 'shape' in answer);
  const anyExact = able.some(({ shape }) => sameShape(shape, SHAPES[size]));
  const [first, ...rest] = able.filter(({ lastResort }) => !(lastResort && anyExact));
  return first ? { offers: [first, ...rest] } : { refusal: refusal(size, answers.filter((answer) => 'status' in answer)) };
}

/** The shape to compare prices at. A saving counts only for a sandbox of the shape that was routed. */
export function comparedShape(size: SizeClass, offers: Offers): Shape {
  const [{ shape }] = offers;
  return offers.every((offer) => sameShape(offer.shape, shape)) ? shape : SHAPES[size];
}

function answerOf(member: Member, size: SizeClass, options: CreateOptions): Offer | Decline {
  const native = nativeAnswer(member, size, options);
  if (native && field(native, 'status') !== 'unknown') return native;
  const answer = mappedAnswer(member, size, options) ?? native;
  return answer ?? { member, status: 'unsupported', reason: 'cannot size a sandbox at creation' };
}

function nativeAnswer(member: Member, size: SizeClass, given: CreateOptions): Offer | Decline | undefined {
  const { sizes } = member.provider;
  if (!sizes) return undefined;
  const options = { ...given, sizeClass: size };
  try {
    const resolution = sizes.resolve(size, options);
    if (resolution.status !== 'supported') return { member, status: resolution.status, reason: resolution.reason };
    return { member, shape: { ...SHAPES[size], ...resolution.resolved }, options, lastResort: false };
  } catch (error) {
    return { member, status: 'unavailable', reason: messageOf(error) };
  }
}

function mappedAnswer(member: Member, size: SizeClass, given: CreateOptions): Offer | Decline | undefined {
  const mapping = MAPPINGS.get(member.key);
  if (!mapping) return undefined;
  const created = sizeCreated(mapping, size);
  if (!created) return { member, status: 'unsupported', reason: 'has no size that large' };
  const obstacle = mapping.obstacle?.(given);
  if (obstacle) return { member, status: 'unsupported', reason: obstacle };

  const shape = SHAPES[created];
  const options = { ...without(given, 'sizeClass'), ...mapping.options(shape, created) };
  return { member, shape, options, lastResort: created !== size };
}

function refusal(size: SizeClass, declines: Decline[]): RefusedSize {
  const shared = declines.every(({ status }) => status === declines[0]?.status) ? declines[0]?.status : undefined;
  const reasons = declines.map(({ member, reason }) => `${member.name}: ${reason}`);
  return {
    requested: { sizeClass: size, ...SHAPES[size] },
    provenance: 'adapter-declared',
    status: shared ?? 'unsupported',
    reason: `no provider can create ${size} (${reasons.join('; ')}).`,
  };
}
