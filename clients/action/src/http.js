import { getPath, parseJson } from './json.js';
import { errorMessage } from './text.js';

const timeoutSeconds = 3;
const maxResponseBytes = 2 * 1024 * 1024;

/** The one time limit that all of a step's requests share. */
export function startDeadline() {
  return AbortSignal.timeout(timeoutSeconds * 1000);
}

/**
 * Sends one request. It is never retried, because a retry would delay the build.
 * @param {string} peer who is asked, as the subject of a sentence
 * @param {string} url
 * @param {{ headers?: Record<string, string>, body?: unknown }} request a POST of JSON if it has a body, and otherwise a GET
 * @param {AbortSignal} deadline
 * @returns {Promise<{ status: number, json: unknown }>}
 */
export async function send(peer, url, { headers, body }, deadline) {
  try {
    const response = await fetch(url, {
      method: body ? 'POST' : 'GET',
      headers: { ...(body ? { 'Content-Type': 'application/json' } : {}), 'User-Agent': 'autopilot-action', ...headers },
      body: body ? JSON.stringify(body) : undefined,
      // fetch would carry a key or a token to wherever a redirect points.
      redirect: 'manual',
      signal: deadline,
    });
    return { status: response.status, json: parseJson(await readText(response)) };
  } catch (error) {
    if (deadline.aborted) throw new Error(`${peer} did not answer within ${timeoutSeconds} s.`);
    // fetch says only "fetch failed". The cause has the reason, as a bare code when several addresses were tried.
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new Error(`The request to ${url} failed: ${errorMessage(cause) || getPath(cause, 'code')}`);
  }
}

/** @param {Response} response */
async function readText(response) {
  const chunks = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxResponseBytes) throw new Error('the answer is too large');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/**
 * Whether a key or a token has only characters that a header can carry.
 * @param {unknown} value
 * @returns {value is string}
 */
export function isToken(value) {
  return typeof value === 'string' && /^[!-~]+$/.test(value);
}
