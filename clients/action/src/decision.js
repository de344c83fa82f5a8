import { getPath } from './json.js';

/** @import { Inputs } from './inputs.js' */
/** @import { RunsOn } from './runs-on.js' */

/**
 * @typedef {object} RunnerChoice
 * @property {RunsOn} default
 * @property {RunsOn} runner
 * @property {string} reason empty if the server gave no usable one
 * @property {string} [observed] the runner that the job would have had, but for the rollout
 */

/**
 * @typedef {object} Decision
 * @property {string} id empty if the server gave no usable one
 * @property {RunnerChoice} main the choice for the `default` input
 * @property {Map<string, RunnerChoice>} jobs
 * @property {boolean} assumedPrivate whether the server had to assume that the repository is private
 * @property {string[]} problems
 */

// Workflows paste outputs into scripts, so nothing that a shell or an expression would act on is accepted.
const labelPattern = /^[a-z0-9][\w.,:/=+@-]{0,255}$/i;
const tokenPattern = /^[\w-]{1,64}$/;

/**
 * @param {Inputs} inputs
 * @param {string[]} problems why nothing was routed
 * @returns {Decision}
 */
export function keepDefaults(inputs, problems) {
  return {
    id: '',
    main: fallback(inputs.default),
    jobs: new Map([...inputs.jobs].map(([name, job]) => [name, fallback(job.default)])),
    assumedPrivate: false,
    problems: problems.map((problem) => `Jobs keep their default runners. ${problem}`),
  };
}

/**
 * Reads the server's response. A job for which it names no usable runner keeps its default.
 * @param {Record<string, unknown>} data
 * @param {Inputs} inputs
 * @returns {Decision}
 */
export function readDecision(data, inputs) {
  /** @type {string[]} */
  const unanswered = [];

  /**
   * @param {string} subject
   * @param {unknown} choice
   * @param {RunsOn} jobDefault
   * @returns {RunnerChoice}
   */
  function readChoice(subject, choice, jobDefault) {
    const runner = getPath(choice, 'runner');
    const reason = safeToken(getPath(choice, 'reason'));

    // A list or a group is never moved, so the server's copy of it need not be checked.
    if (typeof jobDefault !== 'string') return { default: jobDefault, runner: jobDefault, reason };
    if (typeof runner === 'string' && (runner === jobDefault || labelPattern.test(runner))) {
      const observed = getPath(choice, 'observed', 'runner');
      return { default: jobDefault, runner, reason, observed: typeof observed === 'string' && labelPattern.test(observed) ? observed : '' };
    }

    unanswered.push(subject);
    return fallback(jobDefault);
  }

  const main = readChoice('the runner output', data, inputs.default);
  const jobs = new Map(
    [...inputs.jobs].map(([name, job]) => [name, readChoice(JSON.stringify(name), getPath(data, 'jobs', name), job.default)]),
  );

  const problems = [];
  if (unanswered.length > 0) {
    problems.push(`The server named no usable runner, so the default stays, for ${unanswered.join(', ')}.`);
  }
  return { id: safeToken(data.decision_id), main, jobs, assumedPrivate: data.assumed_private === true, problems };
}

/**
 * @param {RunsOn} jobDefault
 * @returns {RunnerChoice}
 */
function fallback(jobDefault) {
  return { default: jobDefault, runner: jobDefault, reason: 'fallback' };
}

/** @param {unknown} value */
function safeToken(value) {
  return typeof value === 'string' && tokenPattern.test(value) ? value : '';
}
