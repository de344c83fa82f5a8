import { field, messageOf, textField } from '../values.js';
import type { FailureClass } from './event.js';

// Provider packages mostly rethrow a plain Error, so its words are often all there is. The first match wins.
const SIGNS: [failureClass: FailureClass, statuses: number[], words: RegExp][] = [
  ['quota', [402, 429], /quota|rate.?limit|limit (exceeded|reached)|too many|credit|billing/i],
  ['auth', [401, 403], /unauthori[sz]ed|authenticat|forbidden|credential|api.?key|(missing|invalid).*token/i],
  ['timeout', [408, 504], /time.?out|timed.?out|deadline/i],
  ['capacity', [503, 529], /capacity|unavailable|overloaded|no available|insufficient|exhausted/i],
];

/** Why a create failed, or undefined if the caller was the cause and the provider should not be marked down for it. */
export function classifyFailure(error: unknown, signal: AbortSignal | undefined): FailureClass | undefined {
  if (signal?.aborted) return field(signal.reason, 'name') === 'TimeoutError' ? 'timeout' : undefined;
  const name = textField(error, 'name');
  if (name === 'AbortError' || name === 'InstanceSizeError') return undefined;

  const text = `${name} ${textField(error, 'code')} ${messageOf(error)}`.slice(0, 1000);
  const status = Number(field(error, 'status') ?? field(error, 'statusCode') ?? /\b[45]\d\d\b/.exec(text)?.[0]);
  const sign = SIGNS.find(([, , words]) => words.test(text)) ?? SIGNS.find(([, statuses]) => statuses.includes(status));
  return sign?.[0] ?? 'other';
}
