import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { apiKey, runAction } from './support/runner.js';
import { moveEveryJob, refuse, reply, startServer } from './support/server.js';

/** @import { TestContext } from 'node:test' */
/** @import { Step } from './support/runner.js' */
/** @import { Responder } from './support/server.js' */

/** @typedef {Step & { issue?: Responder, exchange?: Responder, route?: Responder }} KeylessStep */

const idToken = 'header.claimsOfTheJob.signature';
const workflowKey = 'ap_wf_grant.signature';
const exchangePath = '/api/v1/ci/github-actions/token';
const routePath = '/api/v1/tenant/ci/route';

const issueToken = reply(200, { value: idToken });
const issueKey = reply(200, { status: 'success', data: { token: workflowKey } });

/**
 * Runs the action with no key, in a job that has the permission id-token: write.
 * @param {TestContext} t
 * @param {KeylessStep} [step]
 */
async function runKeyless(t, { issue = issueToken, exchange = issueKey, route = moveEveryJob, inputs, env } = {}) {
  const github = await startServer(t, issue);
  const run = await runAction(t, {
    inputs: { 'api-key': '', ...inputs },
    env: { ACTIONS_ID_TOKEN_REQUEST_URL: `${github.url}/idtoken?api-version=2.0`, ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'request-token', ...env },
    respond: (response, body) => (response.req.url === exchangePath ? exchange : route)(response, body),
  });
  return { ...run, tokenRequests: github.requests };
}

test("the job's token is exchanged for a key, which routes", async (t) => {
  const run = await runKeyless(t);
  const [exchanged, routed] = run.requests;

  assert.deepEqual(
    run.tokenRequests.map(({ method, path, headers }) => [method, path, headers.authorization]),
    [['GET', `/idtoken?api-version=2.0&audience=${encodeURIComponent(`http://${exchanged?.headers.host}`)}`, 'Bearer request-token']],
  );
  assert.deepEqual([exchanged?.path, exchanged?.body, exchanged?.headers.authorization], [exchangePath, { token: idToken }, undefined]);
  assert.deepEqual([routed?.path, routed?.headers['x-api-key']], [routePath, workflowKey]);
  assert.equal(run.outputs.runner, 'moved-ubuntu-latest');
  assert.equal(run.warnings, '');
});

test('a key is used in preference, and GitHub is not asked', async (t) => {
  const run = await runKeyless(t, { inputs: { 'api-key': apiKey } });

  assert.deepEqual(run.tokenRequests, []);
  assert.deepEqual(run.requests.map(({ headers }) => headers['x-api-key']), [apiKey]);
});

test('both tokens are masked first and not shown again, even when the server repeats them', async (t) => {
  const refusedKey = await runKeyless(t, { route: refuse(401, `Unknown ${workflowKey}. `.repeat(100)) });
  const refusedToken = await runKeyless(t, { exchange: refuse(401, `Unknown ${idToken}. `.repeat(100)) });

  assert.deepEqual(refusedKey.stdout.split('\n', 2), [`::add-mask::${idToken}`, `::add-mask::${workflowKey}`]);
  for (const run of [refusedKey, refusedToken]) {
    assert.match(run.warnings, /Unknown \*\*\*/);
    assert.doesNotMatch(run.stdout.replace(/^::add-mask::.*/gm, '') + run.summary, /ap_|header\./);
  }
});

for (const stage of ['issue', 'exchange']) {
  test(`a redirect at the ${stage} of the token is not followed`, async (t) => {
    const target = await startServer(t);
    /** @type {Responder} */
    const redirect = (response) => {
      response.writeHead(307, { Location: target.url }).end();
    };
    const run = await runKeyless(t, { [stage]: redirect });

    assert.deepEqual(target.requests, []);
    assert.match(run.warnings, /answered 307/);
  });
}

/**
 * Answers after a wait that fits the limit of 3 seconds twice, but not three times.
 * @param {Responder} respond
 * @returns {Responder}
 */
const slowly = (respond) => (response, body) => setTimeout(respond, 1100, response, body);

/** @type {[cause: string, step: KeylessStep, message: RegExp][]} */
const failures = [
  ['no permission', { env: { ACTIONS_ID_TOKEN_REQUEST_URL: '', ACTIONS_ID_TOKEN_REQUEST_TOKEN: '' } }, /lacks the permission id-token: write/],
  ['a refusal by GitHub', { issue: reply(403, {}) }, /GitHub's token service answered 403/],
  ['an answer with no token', { issue: reply(200, { value: 'two\nlines' }) }, /answered 200, with no OIDC token/],
  ['a token service that never answers', { issue: () => {} }, /GitHub's token service did not answer within 3 s/],
  ['a refusal by the server', { exchange: refuse(403, 'Connect that account.') }, /without a key failed.*403: Connect that account\./],
  ['an old server', { exchange: refuse(404, 'There is no POST.') }, /too old to route without a key/],
  ['a web page', { exchange: reply(200, '<h1>Sign in</h1>') }, /not a key/],
  ['three slow answers', { issue: slowly(issueToken), exchange: slowly(issueKey), route: slowly(moveEveryJob) }, /did not answer within 3 s/],
];

describe('without a key', { concurrency: true }, () => {
  for (const [cause, step, message] of failures) {
    test(`${cause} warns, outputs the default and succeeds`, async (t) => {
      const run = await runKeyless(t, step);

      assert.match(run.warnings, message);
      assert.deepEqual(run.outputs, { runner: 'ubuntu-latest', runners: '{}', 'decision-id': '' });
      assert.equal(run.exitCode, 0);
    });
  }
});
