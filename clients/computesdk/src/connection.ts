import type { Notify } from './errors.js';
import { textField } from './values.js';

const DEFAULT_BASE_URL = 'http://127.0.0.1:8080';

export interface Connection {
  /** Empty when nothing may be sent. */
  apiKey: string;
  baseUrl: string;
  tenantId: string;
}

/**
 * Reads the key and the server's address. If either is malformed, routing and reports are turned off: falling back to the
 * default address would send the key to the wrong server. A malformed value may be a secret, so it is not quoted in the
 * message, and it is not passed to fetch, whose errors would quote it.
 */
export function readConnection(given: { apiKey: unknown; baseUrl?: string | URL; tenantId?: string }, notify: Notify): Connection {
  const turnOff = (problem: string) => {
    notify('bad_option', `${problem} Nothing will be routed or reported.`);
    return { apiKey: '', baseUrl: '', tenantId: '' };
  };

  const apiKey = unquote(textField(given, 'apiKey'));
  if (/[^ -~]/.test(apiKey)) return turnOff('apiKey holds a line break or another character that no key has. Copy it again.');

  const url = parseUrl(unquote(String(given.baseUrl ?? '')) || unquote(environmentUrl()) || DEFAULT_BASE_URL);
  if (!url || !/^https?:$/.test(url.protocol)) return turnOff('baseUrl or COSTGRAPH_BASE_URL must be an http or https address.');
  if (url.username || url.password) return turnOff('baseUrl or COSTGRAPH_BASE_URL must not hold a user name or password.');

  const baseUrl = url.origin + url.pathname.replace(/\/+$/, '').replace(/\/api\/v1(\/tenant\/sandboxes)?$/, '');
  return { apiKey, baseUrl, tenantId: unquote(textField(given, 'tenantId')) };
}

/** Docker's --env-file, among others, leaves the quotes on a value. */
function unquote(text: string): string {
  return text.trim().replace(/^(["'])(.*)\1$/, '$2').trim();
}

function environmentUrl(): string {
  try {
    return textField(globalThis, 'process', 'env', 'COSTGRAPH_BASE_URL');
  } catch {
    return ''; // Deno throws when it has no permission to read the environment.
  }
}

/** An address with no scheme gets https, so that the key travels in clear text only on this machine. */
function parseUrl(address: string): URL | undefined {
  const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])(:|\/|$)/i.test(address);
  const defaultScheme = isLocal ? 'http://' : 'https://';
  const scheme = address.includes('://') ? '' : defaultScheme;
  try {
    return new URL(scheme + address);
  } catch {
    return undefined;
  }
}
