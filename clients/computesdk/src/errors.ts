export type CostGraphErrorCode =
  | 'bad_option'
  | 'route_slow'
  | 'route_failed'
  | 'move_skipped'
  | 'option_lost'
  | 'report_rejected'
  | 'report_warning'
  | 'reports_delayed'
  | 'reports_dropped'
  | 'spool_failed'
  | 'budget_stop'
  | 'stop_failed'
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

/** Thrown by a create that a budget refuses. It is the only error of AutoPilot's that reaches the caller. */
export class BudgetExceededError extends Error {
  override readonly name = 'BudgetExceededError';
  readonly code = 'budget_exceeded';
  /** Tells ComputeSDK not to try another provider. */
  readonly fallback = false;
  readonly budgetName: string;

  constructor(budgetName: string) {
    super(`The budget "${budgetName}" has no room for this sandbox.`);
    this.budgetName = budgetName;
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
