// Follows the calls on objects that belong to providers, without changing what those calls do.
import type { Sandbox } from './provider.js';
import type { Lifecycle } from './reports/lifecycle.js';
import { field } from './values.js';

type Method = (...args: unknown[]) => unknown;

export interface Call {
  args: unknown[];
  beganAt: number;
  result: unknown;
}

// Most provider packages turn any failure of a command, such as a sandbox that is gone, into this exit code.
const EXIT_CODE_OF_FAILURE = 127;

/** Calls `succeeded` each time that a method of the target resolves. A target that is frozen or lacks the method is left alone. */
export function afterCall(target: unknown, name: string, succeeded: (call: Call) => void): void {
  const method = boundMethod(target, name);
  if (method) override(target as object, name, observed(method, succeeded));
}

/** Takes each successful call of the named methods, or of all that the target has, as a use of the sandbox. */
export function followUses(target: unknown, lifecycle: () => Lifecycle, names: string[] = methodNames(target)): void {
  for (const name of names) {
    const method = boundMethod(target, name);
    if (method) override(target as object, name, asUse(method, lifecycle));
  }
}

/** Returns the sandbox with its uses and its stop followed. `handedOut` gets the vendor's own object whenever the app asks for that. */
export function followSandbox(sandbox: Sandbox, lifecycle: () => Lifecycle, handedOut: (instance: unknown) => void): Sandbox {
  followUses(field(sandbox, 'filesystem'), lifecycle);

  const overrides = new Map<string | symbol, Method>();
  const wrap = (name: string, wrapper: (method: Method) => Method) => {
    const method = boundMethod(sandbox, name);
    if (method) overrides.set(name, wrapper(method));
  };
  wrap('runCommand', (method) => asUse(method, lifecycle));
  wrap('destroy', (method) => async (...args) => {
    const result = await method(...args);
    lifecycle().stop();
    return result;
  });
  wrap('getInstance', (method) => (...args) => {
    const instance = method(...args);
    handedOut(instance);
    return instance;
  });

  // The sandbox is changed in place, because a copy would lose the class's methods and private fields.
  if ([...overrides].every(([name, method]) => override(sandbox, name, method))) return sandbox;

  // The sandbox is frozen. A proxy must return a frozen target's real properties, so this one has a dummy target.
  return new Proxy(Object.create(sandbox) as Sandbox, {
    get: (_target, key): unknown => overrides.get(key) ?? boundMethod(sandbox, key) ?? Reflect.get(sandbox, key),
  });
}

function asUse(method: Method, lifecycle: () => Lifecycle): Method {
  const keepingBusy: Method = (...args) => {
    const returned = method(...args);
    if (returned instanceof Promise) lifecycle().busyUntil(returned);
    return returned;
  };
  return observed(keepingBusy, ({ beganAt, result }) => {
    // Some packages also answer false to exists() when the sandbox is gone.
    if (result !== false && field(result, 'exitCode') !== EXIT_CODE_OF_FAILURE) lifecycle().use(beganAt);
  });
}

/** A method that returns no promise has not reached the vendor, so it is not followed. */
function observed(method: Method, succeeded: (call: Call) => void): Method {
  return (...args) => {
    const beganAt = Date.now();
    const returned = method(...args);
    if (!(returned instanceof Promise)) return returned;
    return returned.then((result: unknown) => {
      succeeded({ args, beganAt, result });
      return result;
    });
  };
}

function boundMethod(target: unknown, name: string | symbol): Method | undefined {
  const value: unknown = typeof target === 'object' && target !== null ? Reflect.get(target, name) : undefined;
  return typeof value === 'function' ? (value.bind(target) as Method) : undefined;
}

function override(target: object, name: string | symbol, method: Method): boolean {
  const enumerable = Object.prototype.propertyIsEnumerable.call(target, name);
  return Reflect.defineProperty(target, name, { value: method, configurable: true, writable: true, enumerable });
}

/** The names of an object's own methods and of its class's. Getters are not run. */
function methodNames(target: unknown): string[] {
  if (typeof target !== 'object' || target === null) return [];
  const prototype = Object.getPrototypeOf(target) as object | null;
  const holders = prototype && prototype !== Object.prototype ? [target, prototype] : [target];
  const methodsOf = (holder: object) =>
    Object.getOwnPropertyNames(holder).filter((name) => typeof Object.getOwnPropertyDescriptor(holder, name)?.value === 'function');
  return holders.flatMap(methodsOf).filter((name) => name !== 'constructor');
}
