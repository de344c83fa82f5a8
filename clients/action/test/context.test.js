import assert from 'node:assert/strict';
import { test } from 'node:test';

import { runAction } from './support/runner.js';

// This repository itself began as a fork, which must not make its own branches count as forks.
const here = { full_name: 'Acme/API', fork: true };
const elsewhere = { full_name: 'contributor/api', fork: true };

/** @param {unknown} repo */
const pullRequest = (repo) => ({ pull_request: { number: 7, head: { repo } } });

/** @type {(head: unknown, pullRequests?: unknown[]) => unknown} */
const workflowRun = (head, pullRequests = []) => ({ workflow_run: { head_repository: head, pull_requests: pullRequests } });

/** @type {[eventName: string, origin: string, event: unknown, fork: boolean, number?: number][]} */
const events = [
  ['push', 'a branch', { repository: here }, false],
  ['pull_request', 'a branch', pullRequest(here), false, 7],
  ['pull_request', 'a fork', pullRequest(elsewhere), true, 7],
  ['pull_request', 'a deleted fork', pullRequest(null), true, 7],
  ['pull_request_target', 'a branch', pullRequest(here), false, 7],
  ['pull_request_target', 'a fork', pullRequest(elsewhere), true, 7],
  ['pull_request_review', 'a fork', pullRequest(elsewhere), true, 7],
  ['workflow_run', 'a branch', workflowRun(here, [{ number: 7 }]), false, 7],
  ['workflow_run', 'a fork', workflowRun(elsewhere), true],
  ['workflow_run', 'a deleted fork', workflowRun(null), true],
  ['issue_comment', 'an issue', { issue: { number: 7 } }, false],
  ['issue_comment', 'a pull request', { issue: { number: 7, pull_request: {} } }, true, 7],
];

for (const [eventName, origin, event, fork, number] of events) {
  test(`${eventName} from ${origin} sends fork: ${fork}`, async (t) => {
    const { sent } = await runAction(t, { event, env: { GITHUB_EVENT_NAME: eventName } });

    assert.deepEqual([sent.event, sent.fork, sent.pull_request], [eventName, fork, number]);
  });
}

test('private is sent only when the event says', async (t) => {
  assert.equal((await runAction(t, { event: { repository: { private: false } } })).sent.private, false);
  assert.equal((await runAction(t, { event: { schedule: '0 3 * * *' } })).sent.private, undefined);
});

for (const [workflowRef, path] of [
  ['acme/app/.github/workflows/ci.yml@refs/tags/plugin@1.0.0', '.github/workflows/ci.yml'],
  ['acme/.github/.github/workflows/ci@night.yaml@refs/heads/a.yml', '.github/workflows/ci@night.yaml'],
  ['acme/app/dynamic/pages/build@refs/heads/main', undefined],
]) {
  test(`the workflow path of ${workflowRef}`, async (t) => {
    const { sent } = await runAction(t, { env: { GITHUB_WORKFLOW_REF: workflowRef } });

    assert.equal(sent.workflow_path, path);
  });
}
