/** setTimeout fires at once when given more than this. */
export const MAX_TIMER_MS: number = 2 ** 31 - 1;

export type Timer = ReturnType<typeof setTimeout>;

/** Sets a timer that does not keep the process alive. */
export function backgroundTimer(ms: number, run: () => void): Timer {
  const timer = setTimeout(run, ms);
  (timer as { unref?: () => void }).unref?.();
  return timer;
}

/** Whether less than ms has passed since then. A clock that was set back ends the period early, not late. */
export function isWithin(ms: number, since: number): boolean {
  const elapsed = Date.now() - since;
  return elapsed >= 0 && elapsed < ms;
}

/**
 * Waits for work, and returns undefined once ms have passed, the signal aborts or the work fails.
 * Its timer keeps the process alive, since a caller is waiting on it.
 */
export function withTimeout<T>(ms: number, work: Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve) => {
    const finish = (result?: T) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
      resolve(result);
    };
    const giveUp = () => finish();
    const timer = setTimeout(giveUp, Math.min(ms, MAX_TIMER_MS));
    signal?.addEventListener('abort', giveUp);
    work.then(finish, giveUp);
  });
}
