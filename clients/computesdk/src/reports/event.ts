// Every field that a report can carry. Nothing else about a sandbox leaves the process.
import type { MachineFields } from '../machine.js';

/** `aborted` only gives back a reservation, and does not count against the provider. */
export type FailureClass = 'quota' | 'capacity' | 'auth' | 'timeout' | 'other' | 'aborted';

interface Base {
  provider: string;
  at: string;
}

export interface Started extends Base, MachineFields {
  type: 'started';
  sandbox_id: string;
  create_requested_at: string;
  decision_id?: string;
  reservation_id?: string;
  metadata?: Record<string, string>;
  expires_at?: string;
}

interface Alive extends Base {
  type: 'extended' | 'resumed';
  sandbox_id: string;
  expires_at?: string;
}

interface Closed extends Base {
  type: 'stopped' | 'paused';
  sandbox_id: string;
}

interface Failed extends Base {
  type: 'failed';
  failure_class: FailureClass;
  decision_id?: string;
  reservation_id?: string;
}

export type SandboxEvent = Started | Alive | Closed | Failed;

export function timestamp(ms: number): string {
  return new Date(ms).toISOString();
}
