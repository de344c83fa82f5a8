import { getPath } from './json.js';

/** @import { Inputs } from './inputs.js' */

/**
 * @typedef {object} RunnerChoice
 * @property {string} defaultLabel
 * @property {string} runner
 * @property {string} reason empty if the server gave no usable one
 */

/**
 * @typedef {object} Decision
 * @property {string} id empty if the server gave no usable one
 * @property {RunnerChoice} main the choice for the `default` input
 * @property {Map<string, RunnerChoice>} jobs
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
    main: fallback(inputs.defaultLabel),
    jobs: new Map([...inputs.jobs].map(([name, label]) => [name, fallback(label)])),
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
   * @param {string} defaultLabel
   * @returns {RunnerChoice}
   */
  function readChoice(subject, choice, defaultLabel) {
    const runner = getPath(choice, 'runner');
    if (typeof runner === 'string' && (runner === defaultLabel || labelPattern.test(runner))) {
      return { defaultLabel, runner, reason: safeToken(getPath(choice, 'reason')) };
    }
    unanswered.push(subject);
    return fallback(defaultLabel);
  }

  const main = readChoice('the runner output', data, inputs.defaultLabel);
  const jobs = new Map(
    [...inputs.jobs].map(([name, label]) => [name, readChoice(JSON.stringify(name), getPath(data, 'jobs', name), label)]),
  );

  const problems = [];
  if (unanswered.length > 0) {
    problems.push(`The server named no usable runner, so the default stays, for ${unanswered.join(', ')}.`);
  }
  return { id: safeToken(data.decision_id), main, jobs, problems };
}

/**
 * @param {string} defaultLabel
 * @returns {RunnerChoice}
 */
function fallback(defaultLabel) {
  return { defaultLabel, runner: defaultLabel, reason: 'fallback' };
}

/** @param {unknown} value */
function safeToken(value) {
  return typeof value === 'string' && tokenPattern.test(value) ? value : '';
}
