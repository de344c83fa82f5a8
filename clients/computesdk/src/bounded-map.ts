const GENERATION_SIZE = 10_000;

/** A map in bounded memory: it holds at least the last 10,000 entries that were set, and at most twice that. */
export class BoundedMap<V> {
  #young = new Map<string, V>();
  #old = new Map<string, V>();

  get(key: string): V | undefined {
    return this.#young.get(key) ?? this.#old.get(key);
  }

  set(key: string, value: V): void {
    if (this.#young.size >= GENERATION_SIZE && !this.#young.has(key)) {
      this.#old = this.#young;
      this.#young = new Map();
    }
    this.#young.set(key, value);
  }

  /** Whether any value passes the test. */
  some(test: (value: V) => boolean): boolean {
    return [...this.#young.values()].some(test) || [...this.#old].some(([key, value]) => !this.#young.has(key) && test(value));
  }

  delete(key: string): void {
    this.#young.delete(key);
    this.#old.delete(key);
  }
}
