export type CostGraphErrorCode =
  | 'bad_option'
  | 'route_slow'
  | 'route_failed'
  | 'report_rejected'
  | 'reports_dropped'
  | 'list_failed';

/** What onError receives. It is never thrown to the caller of a sandbox method. */
export class CostGraphError extends Error {
  override readonly name = 'CostGraphError';
  readonly code: CostGraphErrorCode;

  constructor(code: CostGraphErrorCode, message: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
  }
}

/** Tells the user's onError of a problem. It never throws. */
export type Notify = (code: CostGraphErrorCode, message: string, cause?: unknown) => void;

export function notifier(onError: ((error: CostGraphError) => unknown) | undefined): Notify {
  if (!onError) return () => undefined;
  return (code, message, cause) => {
    // The promise catches a handler that throws as well as an async one that rejects.
    new Promise((resolve) => resolve(onError(new CostGraphError(code, message, cause)))).catch(() => undefined);
  };
}
