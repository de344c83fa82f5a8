import { readFileSync } from 'node:fs';

import { getPath } from './json.js';
import { errorMessage } from './text.js';

/**
 * The fields of the routing request that say which run this is.
 * @param {NodeJS.ProcessEnv} env
 */
export function readContext(env) {
  const event = readEvent(env.GITHUB_EVENT_PATH);
  const isPrivate = getPath(event, 'repository', 'private');
  return {
    repository: env.GITHUB_REPOSITORY,
    repository_id: env.GITHUB_REPOSITORY_ID,
    github_server_url: env.GITHUB_SERVER_URL,
    workflow: env.GITHUB_WORKFLOW,
    workflow_path: workflowPath(env.GITHUB_WORKFLOW_REF ?? ''),
    run_id: env.GITHUB_RUN_ID,
    run_attempt: Number(env.GITHUB_RUN_ATTEMPT) || undefined,
    route_job: env.GITHUB_JOB,
    runner_name: env.RUNNER_NAME,
    event: env.GITHUB_EVENT_NAME,
    pull_request: pullRequestNumber(event),
    fork: mayBeFork(event, env.GITHUB_EVENT_NAME ?? '', env.GITHUB_REPOSITORY ?? ''),
    private: typeof isPrivate === 'boolean' ? isPrivate : undefined,
  };
}

/**
 * @param {string | undefined} path
 * @returns {unknown}
 */
function readEvent(path) {
  try {
    return path ? JSON.parse(readFileSync(path, 'utf8')) : {};
  } catch (error) {
    throw new Error(`The event file, which tells whether this run is from a fork, could not be read: ${errorMessage(error)}`);
  }
}

/**
 * Both the file's name and the Git ref after it may hold an `@`, so the extension marks the end.
 * @param {string} workflowRef
 */
function workflowPath(workflowRef) {
  return /^[^/]+\/[^/]+\/(\.github\/workflows\/[^/]+?\.ya?ml)(?:@|$)/i.exec(workflowRef)?.[1];
}

/** @param {unknown} event */
function pullRequestNumber(event) {
  if (getPath(event, 'issue', 'pull_request')) return getPath(event, 'issue', 'number');
  const runPullRequests = getPath(event, 'workflow_run', 'pull_requests');
  return getPath(Array.isArray(runPullRequests) ? runPullRequests[0] : getPath(event, 'pull_request'), 'number');
}

/**
 * A head that is not known to be this repository, such as a deleted one, counts as a fork.
 * GitHub's own `fork` flag cannot be used, because it is also set on branches of a repository that began as a fork.
 * @param {unknown} event
 * @param {string} eventName
 * @param {string} repository
 */
function mayBeFork(event, eventName, repository) {
  /** @param {unknown} head */
  const isOtherRepository = (head) => typeof head !== 'string' || head.toLowerCase() !== repository.toLowerCase();

  if (eventName.startsWith('pull_request')) return isOtherRepository(getPath(event, 'pull_request', 'head', 'repo', 'full_name'));
  if (eventName === 'workflow_run') return isOtherRepository(getPath(event, 'workflow_run', 'head_repository', 'full_name'));
  // A comment on a pull request does not say where the head is, and its workflow often checks that head out.
  return Boolean(getPath(event, 'issue', 'pull_request'));
}
