import type { Settings } from './options.js';
import { backgroundTimer } from './time.js';
import { field, errorMessage, textField } from './values.js';

export const REQUEST_TIMEOUT_MS = 5_000;

/** The statuses by which AutoPilot refuses a request that it would refuse again. */
const REFUSALS = [400, 401, 403, 413, 415, 422];

export type ApiResult = { ok: true; data: unknown } | Failure;

export interface Failure {
  ok: false;
  problem: string;
  retryable: boolean;
  status?: number;
  retryAfterMs?: number;
  cause?: unknown;
}

export function post(settings: Settings, path: 'route' | 'events', body: object, timeoutMs: number): Promise<ApiResult> {
  return call(settings, path, body, timeoutMs);
}

export function get(settings: Settings, path: 'stops', timeoutMs: number): Promise<ApiResult> {
  return call(settings, path, undefined, timeoutMs);
}

/** Calls AutoPilot's sandbox API. It settles within timeoutMs and never rejects, whatever fetch does. */
function call(settings: Settings, path: string, body: object | undefined, timeoutMs: number): Promise<ApiResult> {
  const url = `${settings.baseUrl}/api/v1/tenant/sandboxes/${path}`;
  return new Promise((resolve) => {
    const controller = new AbortController();
    const timer = backgroundTimer(timeoutMs, () => {
      resolve({ ok: false, retryable: true, problem: `${url} gave no answer in ${timeoutMs} ms` });
      controller.abort();
    });
    send(settings, url, body, controller.signal)
      .finally(() => clearTimeout(timer))
      .then(resolve, (cause: unknown) => {
        // Node's fetch says only "fetch failed", and keeps the reason in the cause.
        const reason = textField(cause, 'cause', 'message') || textField(cause, 'cause', 'code') || errorMessage(cause);
        resolve({ ok: false, retryable: true, problem: `${url} could not be reached: ${reason}`, cause });
      });
  });
}

async function send({ fetch, apiKey, tenantId }: Settings, url: string, body: object | undefined, signal: AbortSignal): Promise<ApiResult> {
  const response = await fetch(url, {
    method: body ? 'POST' : 'GET',
    headers: {
      'Content-Type': 'application/json',
      'X-API-Key': apiKey,
      ...(tenantId && { 'X-CostGraph-Tenant-ID': tenantId }),
    },
    body: body && JSON.stringify(body),
    redirect: 'manual', // Following a redirect would send the key to another host.
    signal,
  });
  const envelope = parseJson(await response.text());
  if (response.ok && field(envelope, 'status') === 'success') return { ok: true, data: field(envelope, 'data') };

  const { status } = response;
  const reason = textField(envelope, 'message') || (status < 500 ? 'is baseUrl the address of AutoPilot?' : 'server error');
  return {
    ok: false,
    problem: `${url} answered ${status}: ${reason}`,
    // While the server is away, a proxy may answer in its place with any status, so only AutoPilot's own refusal is final.
    retryable: !REFUSALS.includes(status) || field(envelope, 'status') !== 'error',
    status,
    retryAfterMs: Number(response.headers.get('Retry-After')) * 1000 || 0,
  };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
