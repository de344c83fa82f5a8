import type { Sandbox } from './provider.js';

/** Returns the sandbox, with destroyed called each time its own destroy() resolves. */
export function afterDestroy(sandbox: Sandbox, destroyed: () => void): Sandbox {
  const original = sandbox.destroy.bind(sandbox);
  const destroy = async (...args: unknown[]) => {
    const result = await original(...args);
    destroyed();
    return result;
  };

  // Changed in place, because a copy would lose the class's methods and private fields.
  if (Reflect.defineProperty(sandbox, 'destroy', { value: destroy, configurable: true, writable: true })) return sandbox;

  // It is frozen, and a proxy may not misreport a frozen target, so the target is a stand-in.
  return new Proxy(Object.create(sandbox) as Sandbox, {
    get(_standIn, key) {
      if (key === 'destroy') return destroy;
      const value: unknown = Reflect.get(sandbox, key);
      return typeof value === 'function' ? (value.bind(sandbox) as unknown) : value;
    },
  });
}
