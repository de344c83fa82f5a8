import { parseCores, parseFlag, parseGigabytes, parseGpus, parseList, parseName } from './parsers.js';
import { groupFields, parseGroup, parseRunsOn } from './runs-on.js';
import { errorMessage } from './text.js';
import { readEntries, readMapping } from './yaml.js';

/** @import { RunsOn } from './runs-on.js' */
/** @import { Entry } from './yaml.js' */

/**
 * @typedef {object} Job
 * @property {RunsOn} default
 * @property {Record<string, unknown>} needs fields of the routing request that apply to this job alone
 */

/** @type {Map<string, (text: string) => unknown>} */
const needParsers = new Map(
  Object.entries({
    cpu: parseCores,
    ram_gb: parseGigabytes,
    // The server reads 0 as not given, so only false can override the gpu input.
    gpu: (/** @type {string} */ text) => parseGpus(text) > 0,
    docker: parseFlag,
    secrets: parseFlag,
    providers: parseList,
    os: parseName,
    arch: parseName,
  }),
);

const jobFields = ['default', ...needParsers.keys(), ...groupFields];

/**
 * Reads the `jobs` input. A bad entry is reported and the rest are kept,
 * because a job that is missing from the outputs has no runner at all.
 * @param {string} text
 * @param {RunsOn} sharedDefault for jobs that give no default of their own
 * @returns {{ jobs: Map<string, Job>, problems: string[], warnings: string[] }}
 */
export function parseJobs(text, sharedDefault) {
  const { entries, strays } = readEntries(text);
  const problems = strays.map((stray) => `Input jobs must be "name: label" lines or a JSON object, not ${JSON.stringify(stray)}.`);

  /** @type {Map<string, Job>} */
  const jobs = new Map();
  const seen = new Set();
  for (const { key, value } of entries) {
    /** @param {string} message */
    const report = (message) => problems.push(`Input jobs: ${JSON.stringify(key)} ${message}`);
    try {
      if (!key) throw new Error('needs a name.');
      // Workflow expressions ignore case, so they could not tell such names apart.
      if (seen.has(key.toLowerCase())) throw new Error('is listed twice.');
      seen.add(key.toLowerCase());
      jobs.set(key, parseJob(value, sharedDefault, report));
    } catch (error) {
      report(errorMessage(error));
    }
  }

  const warnings = entries
    .filter(looksLikeNeed)
    .map(({ key }) => `Input jobs: ${JSON.stringify(key)} is read as a job. To give a job needs, write {default: LABEL, ${key}: …}.`);
  return { jobs, problems, warnings };
}

/**
 * Throws if the job's default cannot be read. Any other mistake is reported, so that the default still reaches the outputs.
 * @param {unknown} value
 * @param {RunsOn} sharedDefault
 * @param {(message: string) => void} report
 * @returns {Job}
 */
function parseJob(value, sharedDefault, report) {
  const { entries, strays } = readMapping(value) ?? { entries: [{ key: 'default', value }], strays: [] };
  const defaults = entries.filter((entry) => fieldOf(entry) === 'default');
  const group = entries.filter((entry) => groupFields.includes(fieldOf(entry)));
  const needs = entries.filter((entry) => needParsers.has(fieldOf(entry)));
  if (defaults.length > 1) throw new Error('has default twice.');
  if (defaults.length > 0 && group.length > 0) throw new Error('has group or labels beside default. Put them inside it.');

  const unknown = entries.filter((entry) => !jobFields.includes(fieldOf(entry)));
  const mistakes = [
    ...unknown.map(({ key }) => `has the unknown field ${JSON.stringify(key)}. A job's fields are ${jobFields.join(', ')}.`),
    ...strays.map((stray) => `must hold "field: value" pairs, not ${JSON.stringify(stray)}.`),
  ];
  // What could not be read may be what names the runner, and any other runner could be the wrong machine.
  if (mistakes.length > 0 && defaults.length === 0) throw new Error(mistakes[0]);
  for (const mistake of mistakes) report(mistake);

  const ownDefault = group.length > 0 ? parseGroup(group) : parseRunsOn(defaults[0]?.value);
  if (!ownDefault && !sharedDefault) throw new Error('needs a runner label, or the default input.');
  return { default: ownDefault || sharedDefault, needs: parseNeeds(needs, report) };
}

/**
 * @param {Entry[]} entries
 * @param {(message: string) => void} report
 */
function parseNeeds(entries, report) {
  /** @type {Record<string, unknown>} */
  const needs = {};
  for (const entry of entries) {
    const field = fieldOf(entry);
    const value = entry.value ?? '';
    const text = typeof value === 'string' ? value.trim() : JSON.stringify(value);
    try {
      if (field in needs) throw new Error('is given twice.');
      if (text) needs[field] = needParsers.get(field)?.(text);
    } catch (error) {
      report(`${entry.key} ${errorMessage(error)}`);
    }
  }
  return needs;
}

/**
 * Memory is `ram` among the action's inputs and `ram_gb` in the API, so a job may use either.
 * @param {Entry} entry
 */
function fieldOf({ key }) {
  return key.toLowerCase().replace(/^ram(-gb)?$/, 'ram_gb');
}

/**
 * Finds a need that was written after a job's label. It stays a job, since a job may well be called `docker`.
 * @param {Entry} entry
 */
function looksLikeNeed(entry) {
  const isAmountOrFlag = typeof entry.value === 'string' && /^(\d+|true|false)$/i.test(entry.value);
  return needParsers.has(fieldOf(entry)) && (entry.isIndented || isAmountOrFlag);
}
