import { keepDefaults, readDecision } from './decision.js';
import { annotate, log, mask, setOutputs } from './commands.js';
import { readContext } from './context.js';
import { readInputs } from './inputs.js';
import { requestRoute } from './request.js';
import { writeSummary } from './summary.js';
import { errorMessage } from './text.js';

/** @import { Decision } from './decision.js' */
/** @import { Inputs } from './inputs.js' */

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
    log(`Runner for ${name}: ${runner || 'none'}${reason && ` (${reason})`}`);
  }
  for (const problem of problems) annotate(inputs.failOnError ? 'error' : 'warning', problem);

  try {
    writeSummary(env.GITHUB_STEP_SUMMARY, shown, decision.id, problems);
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
    const data = await requestRoute(inputs.apiUrl, inputs.apiKey, {
      ...readContext(env),
      ...inputs.options,
      default: inputs.defaultLabel,
      jobs: Object.fromEntries(inputs.jobs),
    });
    return readDecision(data, inputs);
  } catch (error) {
    return keepDefaults(inputs, [errorMessage(error)]);
  }
}

/** @param {Decision} decision */
function outputsOf({ id, main, jobs }) {
  const runners = Object.fromEntries([...jobs].map(([name, { runner }]) => [name, runner]));
  return { runner: main.runner, runners: JSON.stringify(runners), 'decision-id': id };
}
