import type { Notify } from '../errors.js';

/** Keeps reports outside the process. `fileSpool`, from `@costgraph/computesdk/node`, makes one. */
export interface Spool {
  /** Reports for different organizations must not mix, so each owner has a store of its own. */
  open(owner: string, notify: Notify): SpoolStore | undefined;
}

/** None of these methods throws or rejects. */
export interface SpoolStore {
  /** Stores an event before it returns, and gives its name, or undefined if it could not. */
  save(event: object): string | undefined;
  remove(name: string): void;
  /** The names of all stored events, those of other processes included, oldest first. */
  list(): Promise<string[]>;
  /** Returns undefined for an event that is gone or unreadable. */
  read(name: string): Promise<object | undefined>;
}
