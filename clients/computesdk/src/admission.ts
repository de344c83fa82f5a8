import { BudgetExceededError } from './errors.js';
import type { Outbox } from './reports/outbox.js';
import type { Decision, Question, Router } from './router.js';

const CATCH_UP_MS = 1_000;
const MAX_ASKS = 5;

/** Returns AutoPilot's decision, or undefined if it gave none. It throws only when a budget refuses the create. */
export async function admit(router: Router, outbox: Outbox, question: Question, signal?: AbortSignal): Promise<Decision | undefined> {
  let heard = outbox.heard;
  let decision = await router.decide(question, signal);

  // The server may have counted a sandbox whose stop was still on its way, as when an app destroys one and creates the next.
  // In a pool of workers, another's create may take the freed place before that worker's own stop arrives, so once is not enough.
  const deadline = Date.now() + CATCH_UP_MS;
  for (let asks = 1; asks < MAX_ASKS && decision?.refusedBy !== undefined && heard < outbox.added; asks++) {
    if (Date.now() >= deadline || !(await outbox.flushQueue(deadline - Date.now()))) break;
    heard = outbox.heard;
    decision = (await router.decide(question, signal)) ?? decision;
  }
  if (decision?.refusedBy !== undefined) throw new BudgetExceededError(decision.refusedBy);
  return decision;
}
