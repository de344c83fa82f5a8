import { BudgetExceededError } from './errors.js';
import type { Outbox } from './reports/outbox.js';
import type { Decision, Question, Router } from './router.js';

const CATCH_UP_MS = 1_000;

/** Returns AutoPilot's decision, or undefined if it gave none. It throws only when a budget refuses the create. */
export async function admit(router: Router, outbox: Outbox, question: Question, signal?: AbortSignal): Promise<Decision | undefined> {
  const hadUnsent = outbox.hasUnsent;
  let decision = await router.decide(question, signal);

  // The server may have counted a sandbox whose stop was still on its way, as when an app destroys one and creates the next.
  if (decision?.refusedBy !== undefined && hadUnsent && (await outbox.flushQueue(CATCH_UP_MS))) {
    decision = (await router.decide(question, signal)) ?? decision;
  }
  if (decision?.refusedBy !== undefined) throw new BudgetExceededError(decision.refusedBy);
  return decision;
}
