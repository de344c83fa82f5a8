// Every field that a report can carry. Nothing else about a sandbox leaves the process.

export type FailureClass = 'quota' | 'capacity' | 'auth' | 'timeout' | 'other';

interface Base {
  provider: string;
  at: string;
}

interface Started extends Base {
  type: 'started';
  sandbox_id: string;
  create_requested_at: string;
  decision_id?: string;
  size_class?: string;
  vcpus?: number;
  memory_mib?: number;
  metadata?: Record<string, string>;
  expires_at?: string;
}

interface Stopped extends Base {
  type: 'stopped';
  sandbox_id: string;
}

interface Failed extends Base {
  type: 'failed';
  failure_class: FailureClass;
  decision_id?: string;
}

export type SandboxEvent = Started | Stopped | Failed;
