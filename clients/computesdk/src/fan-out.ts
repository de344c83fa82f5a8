// Calls that go to several providers. One provider's failure must not hide another's result.
import type { Notify } from './errors.js';
import type { WrappedProvider } from './wrapped-provider.js';
import { errorMessage } from './values.js';

export interface Found<T> {
  member: WrappedProvider;
  value: T;
}

export interface ProviderFailure {
  member: WrappedProvider;
  error: unknown;
}

/** Returns the first result that is not empty. If there is none and a provider failed, it throws: that provider may have had one. */
export async function findFirst<T>(
  members: readonly WrappedProvider[],
  action: string,
  ask: (member: WrappedProvider) => Promise<T | null | undefined>,
): Promise<Found<T> | undefined> {
  const failures: ProviderFailure[] = [];
  for (const member of members) {
    try {
      const value = await ask(member);
      if (value) return { member, value };
    } catch (error) {
      failures.push({ member, error });
    }
  }
  if (failures.length > 0) throw combineErrors(action, failures);
  return undefined;
}

/** Joins the providers' lists, in the providers' order. It throws only if all of them fail. */
export async function listAll<T>(
  members: readonly WrappedProvider[],
  action: string,
  notify: Notify,
  list: (member: WrappedProvider) => Promise<T[]>,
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
  const failures = results.filter((result) => 'error' in result);
  if (failures.length > 0 && failures.length === members.length) throw combineErrors(action, failures);
  for (const { member, error } of failures) {
    notify('list_failed', `Could not ${action} on ${member.name}: ${errorMessage(error)}`, error);
  }
  return results.flatMap((result) => ('error' in result ? [] : result));
}

/** Combines the failures into one error. A single error is returned as the provider threw it. */
export function combineErrors(action: string, failures: ProviderFailure[]): unknown {
  const errors = failures.map(({ error }) => error);
  if (errors.length === 1) return errors[0];
  const lines = failures.map(({ member, error }) => `\n- ${member.name}: ${errorMessage(error)}`);
  return new AggregateError(errors, `Could not ${action} on any of ${errors.length} providers:${lines.join('')}`);
}
