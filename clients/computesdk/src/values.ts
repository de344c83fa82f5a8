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
