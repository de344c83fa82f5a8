export type Tags = Record<string, string>;

const MAX_TAGS = 20;
const KEY_BYTES = 64;
const VALUE_BYTES = 256;

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
const buffer = new Uint8Array(VALUE_BYTES);

/** The strings, numbers and booleans of a create's metadata, within the server's limits and chosen as it would choose them. */
export function tagsFrom(metadata: unknown): Tags | undefined {
  if (typeof metadata !== 'object' || metadata === null || Array.isArray(metadata)) return undefined;
  const tags = Object.entries(metadata)
    .filter(([key, value]) => isScalar(value) && key !== '' && truncate(key, KEY_BYTES) === key)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .slice(0, MAX_TAGS)
    .map(([key, value]) => [key, truncate(String(value), VALUE_BYTES)] as const);
  return tags.length > 0 ? Object.fromEntries(tags) : undefined;
}

function isScalar(value: unknown): boolean {
  return ['string', 'boolean', 'bigint'].includes(typeof value) || Number.isFinite(value);
}

/** Truncates at a character boundary. It returns a copy, because a slice would keep a huge value in memory while the report is queued. */
function truncate(text: string, bytes: number): string {
  if (text.length * 3 <= bytes) return text; // No UTF-16 unit takes more than three bytes.
  const { written } = encoder.encodeInto(text, buffer.subarray(0, bytes));
  return decoder.decode(buffer.subarray(0, written));
}
