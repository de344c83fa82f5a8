import type { Machine } from '../machine.js';
import type { CreateOptions } from '../provider.js';
import type { Lifecycle, Limits } from '../reports/lifecycle.js';
import type { Mapping } from '../sizes/mapping.js';

/** What we know of one provider package and its vendor, from their source. An instance is the object of the vendor's own SDK. */
export interface Vendor {
  /** The create options that take effect there. A function limits an option to some values. */
  honors: Readonly<Record<string, true | ((value: unknown) => boolean)>>;
  sizing?: Mapping;
  /** The machine that a create asks for. config is what the provider's factory was given. */
  machine?(options: CreateOptions, config: unknown): Machine;
  /** When the vendor ends the sandbox of a create by itself. It is absent for a vendor that never does. */
  limits?(options: CreateOptions, config: unknown): Limits;
  /** What an instance shows of itself, which is believed over what was asked for. */
  read?(instance: unknown): Shown;
  /** Asks the vendor for the size, where the template sets it. */
  lookUpSize?(instance: unknown): Promise<Machine['size']>;
  /** Called after getById, where that changes the sandbox. */
  fetched?(instance: unknown, lifecycle: Lifecycle): Promise<void>;
  /** Follows the calls on an instance that use the sandbox or change its life. */
  follow?(instance: unknown, lifecycle: () => Lifecycle): void;
}

export interface Shown {
  machine?: Machine | undefined;
  limits?: Limits | undefined;
  isStopped?: boolean;
  isRunning?: boolean;
}

export const MINUTE_MS = 60_000;

export const isText = (value: unknown): boolean => typeof value === 'string';
export const isNodeOrPython = (value: unknown): boolean => value === 'node' || value === 'python';
export const arePortNumbers = (value: unknown): boolean => Array.isArray(value) && value.every((port) => typeof port === 'number');
