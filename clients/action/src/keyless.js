import { mask } from './commands.js';
import { isToken, send } from './http.js';
import { getPath } from './json.js';
import { requestKey } from './request.js';
import { errorMessage } from './text.js';

/**
 * The runner sets these only for a job that has the permission `id-token: write`.
 * @param {NodeJS.ProcessEnv} env
 */
export function canRequestIdToken(env) {
  return Boolean(env.ACTIONS_ID_TOKEN_REQUEST_URL && env.ACTIONS_ID_TOKEN_REQUEST_TOKEN);
}

/**
 * Gets a short-lived key, by showing the server a token in which GitHub vouches for this job.
 * @param {string} apiUrl
 * @param {NodeJS.ProcessEnv} env
 * @param {AbortSignal} deadline
 */
export async function obtainKey(apiUrl, env, deadline) {
  try {
    // The audience is the address that the token goes to, so whoever is there can use it nowhere else.
    const idToken = await requestIdToken(apiUrl, env, deadline);
    mask(idToken);
    const key = await requestKey(apiUrl, idToken, deadline);
    mask(key);
    return key;
  } catch (error) {
    throw new Error(`Input api-key is empty, and routing without a key failed. ${errorMessage(error)}`);
  }
}

/**
 * @param {string} audience
 * @param {NodeJS.ProcessEnv} env
 * @param {AbortSignal} deadline
 */
async function requestIdToken(audience, env, deadline) {
  const url = new URL(env.ACTIONS_ID_TOKEN_REQUEST_URL ?? '');
  url.searchParams.set('audience', audience);
  const headers = { Authorization: `Bearer ${env.ACTIONS_ID_TOKEN_REQUEST_TOKEN}` };
  const { status, json } = await send("GitHub's token service", url.href, { headers }, deadline);

  const token = getPath(json, 'value');
  if (status !== 200 || !isToken(token)) throw new Error(`GitHub's token service answered ${status}, with no OIDC token.`);
  return token;
}
