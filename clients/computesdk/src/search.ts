// Questions put to several providers, where one provider's failure must not hide another's answer.
import type { Notify } from './errors.js';
import type { Member } from './members.js';
import { messageOf } from './values.js';

export interface Found<T> {
  member: Member;
  value: T;
}

export interface Refusal {
  member: Member;
  error: unknown;
}

/** Gives the first answer that is not empty. With none, it throws if a provider failed, since that one may have had it. */
export async function findFirst<T>(
  members: readonly Member[],
  action: string,
  ask: (member: Member) => Promise<T | null | undefined>,
): Promise<Found<T> | undefined> {
  const refusals: Refusal[] = [];
  for (const member of members) {
    try {
      const value = await ask(member);
      if (value) return { member, value };
    } catch (error) {
      refusals.push({ member, error });
    }
  }
  if (refusals.length > 0) throw combine(action, refusals);
  return undefined;
}

/** Joins the providers' lists, in the providers' order. It throws only if all of them fail. */
export async function listAll<T>(
  members: readonly Member[],
  action: string,
  notify: Notify,
  list: (member: Member) => Promise<T[]>,
): Promise<Found<T>[]> {
  const results = await Promise.all(
    members.map(async (member) => {
      try {
        return (await list(member)).map((value) => ({ member, value }));
      } catch (error) {
        return { member, error };
      }
    }),
  );
  const refusals = results.filter((result) => 'error' in result);
  if (refusals.length > 0 && refusals.length === members.length) throw combine(action, refusals);
  for (const { member, error } of refusals) {
    notify('list_failed', `Could not ${action} on ${member.name}: ${messageOf(error)}`, error);
  }
  return results.flatMap((result) => ('error' in result ? [] : result));
}

/** A lone error stays as the provider threw it. */
export function combine(action: string, refusals: Refusal[]): unknown {
  const errors = refusals.map(({ error }) => error);
  if (errors.length === 1) return errors[0];
  const lines = refusals.map(({ member, error }) => `\n- ${member.name}: ${messageOf(error)}`);
  return new AggregateError(errors, `Could not ${action} on any of ${errors.length} providers:${lines.join('')}`);
}
