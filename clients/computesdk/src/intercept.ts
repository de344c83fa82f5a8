import type { Sandbox } from './provider.js';

/** Wraps the sandbox's destroy() so that `destroyed` is called each time it resolves. */
export function afterDestroy(sandbox: Sandbox, destroyed: () => void): Sandbox {
  const original = sandbox.destroy.bind(sandbox);
  const destroy = async (...args: unknown[]) => {
    const result = await original(...args);
    destroyed();
    return result;
  };

  // The sandbox is changed in place, because a copy would lose the class's methods and private fields.
  if (Reflect.defineProperty(sandbox, 'destroy', { value: destroy, configurable: true, writable: true })) return sandbox;

  // The sandbox is frozen. A proxy must return a frozen target's real properties, so this one has a dummy target.
  return new Proxy(Object.create(sandbox) as Sandbox, {
    get(_target, key) {
      if (key === 'destroy') return destroy;
      const value: unknown = Reflect.get(sandbox, key);
      return typeof value === 'function' ? (value.bind(sandbox) as unknown) : value;
    },
  });
}
