import { keepDefaults, readDecision } from './decision.js';
import { annotate, log, mask, setOutputs } from './commands.js';
import { readContext } from './context.js';
import { startDeadline } from './http.js';
import { readInputs } from './inputs.js';
import { obtainKey } from './keyless.js';
import { requestRoute } from './request.js';
import { formatRunsOn } from './runs-on.js';
import { writeSummary } from './summary.js';
import { errorMessage } from './text.js';

/** @import { Decision } from './decision.js' */
/** @import { Inputs } from './inputs.js' */
/** @import { Job } from './jobs.js' */

/**
 * Routes the jobs and reports the result to the runner.
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<number>} the step's exit code
 */
export async function run(env) {
  const inputs = readInputs(env);
  mask(inputs.apiKey);

  const decision = await decide(inputs, env);
  const problems = [...decision.problems];
  try {
    setOutputs(env.GITHUB_OUTPUT, outputsOf(decision));
  } catch (error) {
    problems.push(`The outputs could not be written: ${errorMessage(error)}`);
  }

  const shown = decision.jobs.size > 0 ? decision.jobs : new Map([['default', decision.main]]);
  for (const [name, { runner, reason }] of shown) {
    log(`Runner for ${name}: ${formatRunsOn(runner) || 'none'}${reason && ` (${reason})`}`);
  }
  for (const problem of problems) annotate(inputs.failOnError ? 'error' : 'warning', problem);
  for (const warning of inputs.warnings) annotate('warning', warning);

  try {
    writeSummary(env.GITHUB_STEP_SUMMARY, shown, decision, [...problems, ...inputs.warnings]);
  } catch (error) {
    annotate('warning', `The step summary could not be written: ${errorMessage(error)}`);
  }
  return inputs.failOnError && problems.length > 0 ? 1 : 0;
}

/**
 * @param {Inputs} inputs
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<Decision>} never rejects
 */
async function decide(inputs, env) {
  // An unreadable input may have set a limit, and routing without it could exceed that limit.
  if (inputs.problems.length > 0) return keepDefaults(inputs, inputs.problems);
  try {
    const body = {
      ...readContext(env),
      ...inputs.options,
      default: inputs.default,
      jobs: Object.fromEntries([...inputs.jobs].map(([key, job]) => [key, toRequestJob(job)])),
      names: inputs.names.size > 0 ? Object.fromEntries(inputs.names) : undefined,
    };
    const deadline = startDeadline();
    const key = inputs.apiKey || (await obtainKey(inputs.apiUrl, env, deadline));
    return readDecision(await requestRoute(inputs.apiUrl, key, body, deadline), inputs);
  } catch (error) {
    return keepDefaults(inputs, [errorMessage(error)]);
  }
}

/**
 * A job with no needs is sent as its default alone, so that a server of release 0.1 still routes it.
 * @param {Job} job
 */
function toRequestJob(job) {
  return Object.keys(job.needs).length > 0 ? { default: job.default, ...job.needs } : job.default;
}

/** @param {Decision} decision */
function outputsOf({ id, main, jobs }) {
  const runners = Object.fromEntries([...jobs].map(([name, { runner }]) => [name, runner]));
  return { runner: formatRunsOn(main.runner), runners: JSON.stringify(runners), 'decision-id': id };
}
