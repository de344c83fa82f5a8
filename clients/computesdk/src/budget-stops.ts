import { get, REQUEST_TIMEOUT_MS } from './api.js';
import type { Settings } from './options.js';
import type { Sandboxes } from './sandboxes.js';
import { backgroundTimer } from './time.js';
import { errorMessage, listField, textField } from './values.js';

const POLL_INTERVAL_MS = 10_000;

/** Destroys this process's sandboxes when a `stop` budget asks for that. It polls only while some of them run. */
export class BudgetStops {
  readonly #settings: Settings;
  readonly #sandboxes: Sandboxes;
  #isPolling = false;
  #isFailing = false;

  constructor(settings: Settings, sandboxes: Sandboxes) {
    this.#settings = settings;
    this.#sandboxes = sandboxes;
  }

  /** Call when a sandbox has started. */
  watch(): void {
    if (this.#isPolling || !this.#settings.stopOverBudget || !this.#settings.apiKey) return;
    this.#isPolling = true;
    backgroundTimer(POLL_INTERVAL_MS, () => void this.#poll());
  }

  async #poll(): Promise<void> {
    const result = await get(this.#settings, 'stops', REQUEST_TIMEOUT_MS);
    if (!result.ok && !this.#isFailing) {
      this.#settings.notify('stop_failed', `Could not ask which sandboxes are over budget: ${result.problem}`, result.cause);
    }
    this.#isFailing = !result.ok;

    // The next poll does not wait for these, since one vendor that hangs must not spare another's sandboxes.
    if (result.ok) for (const listed of listField(result.data, 'sandboxes')) void this.#stop(listed);
    this.#isPolling = false;
    if (this.#sandboxes.hasOwn()) this.watch();
  }

  async #stop(listed: unknown): Promise<void> {
    const provider = textField(listed, 'provider');
    const id = textField(listed, 'sandbox_id');
    const subject = `${provider} sandbox ${id}, which is over the budget "${textField(listed, 'budget_name')}"`;
    try {
      if (await this.#sandboxes.destroyOwn(provider, id)) this.#settings.notify('budget_stop', `Destroyed ${subject}.`);
    } catch (error) {
      this.#settings.notify('stop_failed', `Could not destroy ${subject}: ${errorMessage(error)}`, error);
    }
  }
}
