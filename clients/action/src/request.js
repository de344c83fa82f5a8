// The calls to the AutoPilot server.

import { isToken, send } from './http.js';
import { getPath, isObject } from './json.js';

const maxMessageLength = 500;

/**
 * Sends the routing request.
 * @param {string} apiUrl
 * @param {string} apiKey
 * @param {Record<string, unknown>} body
 * @param {AbortSignal} deadline
 * @returns {Promise<Record<string, unknown>>} the response's `data`, not yet checked
 */
export async function requestRoute(apiUrl, apiKey, body, deadline) {
  const response = await send('The server', `${apiUrl}/api/v1/tenant/ci/route`, { headers: { 'X-API-Key': apiKey }, body }, deadline);
  const data = dataOf(response, apiKey);
  if (!isObject(data)) throw new Error("The server's answer is not a routing decision. Check that api-url is AutoPilot's address.");
  return data;
}

/**
 * Exchanges the job's OIDC token for a key.
 * @param {string} apiUrl
 * @param {string} idToken
 * @param {AbortSignal} deadline
 */
export async function requestKey(apiUrl, idToken, deadline) {
  const response = await send('The server', `${apiUrl}/api/v1/ci/github-actions/token`, { body: { token: idToken } }, deadline);
  if (response.status === 404) {
    throw new Error('The server answered 404, so it is too old to route without a key, or api-url is wrong. Upgrade it, or give api-key.');
  }
  const key = getPath(dataOf(response, idToken), 'token');
  if (!isToken(key)) throw new Error("The server's answer is not a key. Check that api-url is AutoPilot's address.");
  return key;
}

/**
 * Throws for any status but 200.
 * @param {{ status: number, json: unknown }} response
 * @param {string} secret what the request carried, which the server may repeat
 * @returns {unknown} undefined if the answer is not AutoPilot's
 */
function dataOf({ status, json }, secret) {
  if (status >= 300 && status < 400) {
    throw new Error(`The server answered ${status}, a redirect, which is never followed. Set api-url to the final address.`);
  }
  if (status !== 200) {
    const message = getPath(json, 'message');
    // The secret is removed before the message is truncated, because the runner would not mask part of one.
    const detail = typeof message === 'string' ? `: ${message.replaceAll(secret, '***').slice(0, maxMessageLength)}` : '.';
    throw new Error(`The server answered ${status}${detail}`);
  }
  return getPath(json, 'status') === 'success' ? getPath(json, 'data') : undefined;
}
