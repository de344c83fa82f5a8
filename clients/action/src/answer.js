import { dig } from './json.js';

/** @import { Inputs } from './inputs.js' */

/**
 * @typedef {object} Placement
 * @property {string} defaultLabel
 * @property {string} runner
 * @property {string} reason empty if the server gave no usable one
 */

/**
 * @typedef {object} Decision
 * @property {string} id empty if the server gave no usable one
 * @property {Placement} main the answer for the `default` input
 * @property {Map<string, Placement>} jobs
 * @property {string[]} problems
 */

// Workflows paste outputs into scripts, so nothing that a shell or an expression would act on is let through.
const labelShape = /^[a-z0-9][\w.,:/=+@-]{0,255}$/i;
const tokenShape = /^[\w-]{1,64}$/;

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
 * Takes what is usable from the server's answer, for the jobs that were asked about.
 * @param {Record<string, unknown>} answer
 * @param {Inputs} inputs
 * @returns {Decision}
 */
export function readAnswer(answer, inputs) {
  /** @type {string[]} */
  const unanswered = [];

  /**
   * @param {string} subject
   * @param {unknown} choice
   * @param {string} defaultLabel
   * @returns {Placement}
   */
  function place(subject, choice, defaultLabel) {
    const runner = dig(choice, 'runner');
    if (typeof runner === 'string' && (runner === defaultLabel || labelShape.test(runner))) {
      return { defaultLabel, runner, reason: token(dig(choice, 'reason')) };
    }
    unanswered.push(subject);
    return fallback(defaultLabel);
  }

  const main = place('the runner output', answer, inputs.defaultLabel);
  const jobs = new Map(
    [...inputs.jobs].map(([name, label]) => [name, place(JSON.stringify(name), dig(answer, 'jobs', name), label)]),
  );
  const problems =
    unanswered.length > 0 ? [`The server named no usable runner, so the default stays, for ${unanswered.join(', ')}.`] : [];
  return { id: token(answer.decision_id), main, jobs, problems };
}

/**
 * @param {string} defaultLabel
 * @returns {Placement}
 */
function fallback(defaultLabel) {
  return { defaultLabel, runner: defaultLabel, reason: 'fallback' };
}

/** @param {unknown} value */
function token(value) {
  return typeof value === 'string' && tokenShape.test(value) ? value : '';
}
