/** Reads a path of properties from a value of unknown shape. */
export function field(value: unknown, ...path: string[]): unknown {
  return path.reduce((at, key) => (at as Record<string, unknown> | null | undefined)?.[key], value);
}

/** Like field, but empty unless what it finds is a string. */
export function textField(value: unknown, ...path: string[]): string {
  const found = field(value, ...path);
  return typeof found === 'string' ? found : '';
}

export function listField(value: unknown, ...path: string[]): unknown[] {
  const found = field(value, ...path);
  return Array.isArray(found) ? found : [];
}

/** Names of providers and sizes ignore letter case and surrounding spaces. */
export function normalize(name: string): string {
  return name.trim().toLowerCase();
}

export function errorMessage(error: unknown): string {
  return typeof error === 'string' ? error : textField(error, 'message') || 'no reason given';
}

/** A finite number above zero, which may be given as text. */
export function positive(value: unknown): number | undefined {
  const number = typeof value === 'number' || typeof value === 'string' ? Number(value) : NaN;
  return number > 0 && number < Infinity ? number : undefined;
}

/** Calls a method of a value of unknown shape, if it has one of that name. */
export function invoke(value: unknown, name: string): unknown {
  const method = field(value, name);
  return typeof method === 'function' ? Reflect.apply(method, value, []) : undefined;
}
