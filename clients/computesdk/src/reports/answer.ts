import type { CostGraphErrorCode } from '../errors.js';
import { field, listField, textField } from '../values.js';
import type { SandboxEvent } from './event.js';

/** Words what the server's answer to a batch says that it did not keep. */
export function describeAnswer(events: SandboxEvent[], answer: unknown): [CostGraphErrorCode, string][] {
  const describe = (list: string, code: CostGraphErrorCode, verb: string) =>
    listField(answer, list)
      .slice(0, events.length)
      .map((item): [CostGraphErrorCode, string] => [code, `AutoPilot ${verb} ${subject(events, item)}: ${textField(item, 'message')}`]);
  return [...describe('rejected', 'report_rejected', 'rejected'), ...describe('warnings', 'report_warning', 'left a field out of')];
}

function subject(events: SandboxEvent[], item: unknown): string {
  const index = field(item, 'index');
  const event = typeof index === 'number' ? events[index] : undefined;
  return event ? `the "${event.type}" report for ${event.provider} ${textField(event, 'sandbox_id')}`.trim() : 'a report';
}
