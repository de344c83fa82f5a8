import { isToken } from './http.js';
import { parseJobs } from './jobs.js';
import { canRequestIdToken } from './keyless.js';
import { parseNames } from './names.js';
import { parseRunsOn } from './runs-on.js';
import { errorMessage, unquote } from './text.js';
import { parseCores, parseFlag, parseGigabytes, parseGpus, parseList, parseName, parseServerUrl } from './parsers.js';

/** @import { Job } from './jobs.js' */
/** @import { RunsOn } from './runs-on.js' */

/**
 * @typedef {object} Inputs
 * @property {string} apiUrl
 * @property {string} apiKey empty if the job's OIDC token is to stand in for one
 * @property {RunsOn} default
 * @property {Map<string, Job>} jobs by key
 * @property {Map<string, string>} names display names, by key
 * @property {Record<string, unknown>} options fields of the routing request, undefined where not given
 * @property {boolean} failOnError
 * @property {string[]} problems why no request can be made
 * @property {string[]} warnings mistakes that neither stop routing nor fail the step
 */

/**
 * Reads every input that it can and lists what is wrong with the others. It never throws.
 * @param {NodeJS.ProcessEnv} env
 * @returns {Inputs}
 */
export function readInputs(env) {
  /** @type {string[]} */
  const problems = [];

  /** @param {string} name */
  const rawInput = (name) => env[`INPUT_${name.toUpperCase()}`]?.trim() ?? '';

  /**
   * @template T
   * @param {string} name
   * @param {(text: string) => T} parse
   */
  function read(name, parse) {
    try {
      return rawInput(name) ? parse(rawInput(name)) : undefined;
    } catch (error) {
      problems.push(`Input ${name} ${errorMessage(error)}`);
      return undefined;
    }
  }

  const givenDefault = read('default', parseRunsOn) ?? '';
  const { jobs, problems: jobProblems, warnings: jobWarnings } = parseJobs(rawInput('jobs'), givenDefault);
  problems.push(...jobProblems);
  const { names, warnings: nameWarnings } = parseNames(rawInput('names'), [...jobs.keys()]);

  // The server requires a default even when every job has its own.
  const mainDefault = rawInput('default') ? givenDefault : ([...jobs.values()][0]?.default ?? '');
  if (!mainDefault && problems.length === 0) {
    problems.push('Give the default input, or jobs: there is no runner label to fall back on.');
  }

  const apiKey = unquote(rawInput('api-key'));
  if (!apiKey && !canRequestIdToken(env)) {
    problems.push(
      'Input api-key is empty, and the job lacks the permission id-token: write. It needs one of them. ' +
        'That is expected in runs from forks and Dependabot, which get no secrets.',
    );
  } else if (apiKey && !isToken(apiKey)) {
    problems.push('Input api-key holds a space or another character that no key has. Copy the key again.');
  }
  if (!rawInput('api-url')) problems.push('Input api-url is empty. Set it to the address of your AutoPilot server.');

  return {
    apiUrl: read('api-url', parseServerUrl) ?? '',
    apiKey,
    default: mainDefault,
    jobs,
    names,
    options: {
      policy: read('policy', parseName),
      providers: read('providers', parseList),
      max_cores: read('max-cores', parseCores),
      allowed_os: read('allowed-os', parseList),
      allowed_arch: read('allowed-arch', parseList),
      allow_gpu: read('allow-gpu', parseFlag),
      os: read('os', parseName),
      arch: read('arch', parseName),
      cpu: read('cpu', parseCores),
      ram_gb: read('ram', parseGigabytes),
      gpu: read('gpu', parseGpus),
      docker: read('docker', parseFlag),
      release: read('release', parseFlag),
      secrets: read('secrets', parseFlag),
    },
    failOnError: read('fail-on-error', parseFlag) ?? false,
    problems,
    warnings: [...jobWarnings, ...nameWarnings],
  };
}
