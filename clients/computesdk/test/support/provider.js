// A provider with the habits of the real packages: sandboxes are class instances, and destroy resolves for any id.

class Sandbox {
  #provider;

  constructor(provider, id) {
    this.#provider = provider;
    this[provider.idName] = id;
  }

  filesystem = { exists: async () => this.#provider.isAlive };

  getInstance() {
    return this.#provider.instance;
  }

  async runCommand(command) {
    if (!this.#provider.isAlive) return { stdout: '', stderr: 'sandbox not found', exitCode: 127 };
    return { stdout: `${this.#provider.name} ran ${command}` };
  }

  destroy() {
    return this.#provider.remove(this[this.#provider.idName]);
  }
}

/** `modern` gives it the names of computesdk 4.1.15. Other options become members of the provider. */
export function fakeProvider(name, { modern = false, ...members } = {}) {
  const live = new Set();
  const provider = {
    name,
    idName: modern ? 'instanceId' : 'sandboxId',
    /** The options of each create. */
    creates: [],
    destroyed: [],
    /** Set to make every create throw it. */
    createError: undefined,
    /** Unset to make every sandbox answer as one that its vendor has ended. */
    isAlive: true,
    /** Stands for the object of the vendor's own SDK. */
    instance: undefined,
    async remove(id) {
      provider.destroyed.push(id);
      live.delete(id);
    },
    [modern ? 'instances' : 'sandbox']: {
      async create(options) {
        provider.creates.push(options);
        if (provider.createError) throw provider.createError;
        const id = options?.name ?? `${name}-${provider.creates.length}`;
        live.add(id);
        return new Sandbox(provider, id);
      },
      getById: async (id) => (live.has(id) ? new Sandbox(provider, id) : null),
      list: async () => [...live].map((id) => new Sandbox(provider, id)),
      destroy: (id) => provider.remove(id),
    },
    ...members,
  };
  return provider;
}

/** A `sizes` member that answers every size with one status, and with `resolved` when that is "supported". */
export function nativeSizes(status, resolved) {
  return {
    contract: 'computesdk.instance-sizes.v1',
    resolve: (sizeClass) => ({ requested: { sizeClass }, status, resolved, reason: `it says ${status}` }),
  };
}

/** Serves as a snapshot, volume or template manager. */
export function fakeAssets(prefix, held = []) {
  const manager = {
    creates: [],
    deleted: [],
    async create(...args) {
      manager.creates.push(args);
      held.push({ id: `${prefix}-${held.length + 1}`, name: args.at(-1)?.name, createdAt: new Date() });
      return held.at(-1);
    },
    get: async (reference) => held.find(({ id, name }) => [id, name].includes(reference)) ?? null,
    list: async () => [...held],
    delete: async (id) => void manager.deleted.push(id),
  };
  return manager;
}

export const rejecting = (error) => () => Promise.reject(error);
