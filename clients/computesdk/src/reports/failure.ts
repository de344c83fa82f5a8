import { field, errorMessage, textField } from '../values.js';
import type { FailureClass } from './event.js';

// Provider packages mostly rethrow a plain Error, so the message is often the only clue. The first match wins.
const FAILURE_PATTERNS: [failureClass: FailureClass, statuses: number[], words: RegExp][] = [
  ['quota', [402, 429], /quota|rate.?limit|limit (exceeded|reached)|too many|credit|billing/i],
  ['auth', [401, 403], /unauthori[sz]ed|authenticat|forbidden|credential|api.?key|(missing|invalid).*token/i],
  ['timeout', [408, 504], /time.?out|timed.?out|deadline/i],
  ['capacity', [503, 529], /capacity|unavailable|overloaded|no available|insufficient|exhausted/i],
];

/** Why a create failed, or undefined if the caller was the cause and the provider's success rate should not suffer. */
export function classifyFailure(error: unknown, signal: AbortSignal | undefined): FailureClass | undefined {
  if (signal?.aborted) return field(signal.reason, 'name') === 'TimeoutError' ? 'timeout' : undefined;
  const name = textField(error, 'name');
  if (name === 'AbortError' || name === 'InstanceSizeError') return undefined;

  const text = `${name} ${textField(error, 'code')} ${errorMessage(error)}`.slice(0, 1000);
  const status = Number(field(error,'status') ?? field(error,'statusCode') ?? /\b[45]\d\d\b/.exec(text)?.[0]);
  const byMessage = FAILURE_PATTERNS.find(([, , words]) => words.test(text));
  const byStatus = FAILURE_PATTERNS.find(([, statuses]) => statuses.includes(status));
  return (byMessage ?? byStatus)?.[0] ?? 'other';
}
