import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** @import { IncomingHttpHeaders, ServerResponse } from 'node:http' */
/** @import { AddressInfo } from 'node:net' */
/** @import { TestContext } from 'node:test' */

/** @typedef {(response: ServerResponse, body: any) => void} Responder */

export const decisionId = '0b6f3c1e-52a4-4d0e-9a57-3f1d2c8e7b90';

/**
 * Stands in for AutoPilot on loopback until the test ends.
 * @param {TestContext} t
 * @param {Responder} [respond]
 */
export async function startServer(t, respond = moveEveryJob) {
  /** @type {{ method?: string, path?: string, headers: IncomingHttpHeaders, body: any }[]} */
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    requests.push({ method: request.method, path: request.url, headers: request.headers, body });
    respond(response, body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`, requests };
}

/**
 * @param {number} status
 * @param {unknown} body sent as it is if a string, else as JSON
 * @returns {Responder}
 */
export function reply(status, body) {
  return (response) => response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
}

/** @param {Record<string, unknown>} data */
export function decide(data) {
  return reply(200, { status: 'success', data: { decision_id: decisionId, set_in_git: false, jobs: {}, ...data } });
}

/**
 * @param {number} status
 * @param {string} message
 */
export function refuse(status, message) {
  return reply(status, { status: 'error', message });
}

/**
 * Answers `moved-LABEL` for each default, so that a test can tell which answer went where. A list or a group is kept.
 * @type {Responder}
 */
export function moveEveryJob(response, body) {
  /** @param {unknown} runsOn */
  const move = (runsOn) =>
    typeof runsOn === 'string' ? { runner: `moved-${runsOn}`, reason: 'cheapest' } : { runner: runsOn, reason: 'unknown_default' };
  const jobs = Object.fromEntries(Object.entries(body.jobs).map(([name, job]) => [name, move(job.default ?? job)]));
  decide({ ...move(body.default), jobs })(response, body);
}
