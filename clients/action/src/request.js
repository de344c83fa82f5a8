import { getPath, isObject, parseJson } from './json.js';
import { errorMessage } from './text.js';

const timeoutSeconds = 3;
const maxResponseBytes = 2 * 1024 * 1024;
const maxMessageLength = 500;

/**
 * Sends the routing request. It is never retried, because a retry would delay the build.
 * @param {string} apiUrl
 * @param {string} apiKey
 * @param {Record<string, unknown>} body
 * @returns {Promise<Record<string, unknown>>} the response's `data`, not yet checked
 */
export async function requestRoute(apiUrl, apiKey, body) {
  const { status, text } = await post(`${apiUrl}/api/v1/tenant/ci/route`, apiKey, body);
  if (status >= 300 && status < 400) {
    throw new Error(`The server answered ${status}, a redirect, which is never followed. Set api-url to the final address.`);
  }

  const envelope = parseJson(text);
  if (status !== 200) {
    const message = getPath(envelope, 'message');
    // The key is removed before the message is truncated, because the runner would not mask part of a key.
    const detail = typeof message === 'string' ? `: ${message.replaceAll(apiKey, '***').slice(0, maxMessageLength)}` : '.';
    throw new Error(`The server answered ${status}${detail}`);
  }

  const data = getPath(envelope, 'data');
  if (getPath(envelope, 'status') !== 'success' || !isObject(data)) {
    throw new Error("The server's answer is not a routing decision. Check that api-url is AutoPilot's address.");
  }
  return data;
}

/**
 * @param {string} url
 * @param {string} apiKey
 * @param {Record<string, unknown>} body
 */
async function post(url, apiKey, body) {
  const signal = AbortSignal.timeout(timeoutSeconds * 1000);
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', 'User-Agent': 'autopilot-action', 'X-API-Key': apiKey },
      body: JSON.stringify(body),
      // fetch would carry X-API-Key to wherever a redirect points.
      redirect: 'manual',
      signal,
    });
    return { status: response.status, text: await readText(response) };
  } catch (error) {
    if (signal.aborted) throw new Error(`The server did not answer within ${timeoutSeconds} s.`);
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
