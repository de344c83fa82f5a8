import { isObject, parseJson } from './json.js';
import { contentLines, errorMessage, unquote } from './text.js';
import { parseLabel } from './parsers.js';

const pair = /^("[^"]*"|'[^']*'|[^:]+?)\s*:(.*)$/;

// A comma alone does not end a pair: Depot's labels carry options after one.
const commaBeforePair = /,\s*(?=(?:"[^"]*"|'[^']*')\s*:|[^,:"'=]+:)/;

// Matches a name with no value on its line, followed by indented lines.
const nested = /^([ \t]*)([^\s#][^#\r\n]*:)[ \t]*((?:\r?\n\1[ \t]+\S.*)+)/gm;

/**
 * Reads the `jobs` input. A bad entry is reported and the rest are kept,
 * because a job that is missing from the outputs has no runner at all.
 * @param {string} text
 * @param {string} defaultLabel for jobs whose label is blank
 * @returns {{ jobs: Map<string, string>, problems: string[] }}
 */
export function parseJobs(text, defaultLabel) {
  const json = parseJson(text);
  const { entries, problems } = isObject(json) ? { entries: Object.entries(json), problems: [] } : readPairs(text);

  /** @type {Map<string, string>} */
  const jobs = new Map();
  const seen = new Set();
  for (const [typedName, value] of entries) {
    const name = typedName.trim();
    try {
      if (!name) throw new Error('needs a name.');
      // Workflow expressions ignore case, so they could not tell such names apart.
      if (seen.has(name.toLowerCase())) throw new Error('is listed twice.');
      seen.add(name.toLowerCase());
      jobs.set(name, labelOf(value ?? '', defaultLabel));
    } catch (error) {
      problems.push(`Input jobs: ${JSON.stringify(name)} ${errorMessage(error)}`);
    }
  }
  return { jobs, problems };
}

/**
 * Reads `name: label` pairs. Braces and commas are allowed, so nearly valid JSON still yields its jobs.
 * @param {string} text
 */
function readPairs(text) {
  /** @type {[string, unknown][]} */
  const entries = [];
  /** @type {string[]} */
  const problems = [];
  const lines = contentLines(unnest(text.replace(/^\{|\}$/g, '')));
  for (const item of lines.flatMap((line) => line.replace(/,$/, '').split(commaBeforePair))) {
    const [, name, label] = pair.exec(item) ?? [];
    if (name === undefined || item.startsWith('[{')) {
      problems.push(`Input jobs must be "name: label" lines or a JSON object, not ${JSON.stringify(item)}.`);
    } else {
      entries.push([unquote(name), label?.trim()]);
    }
  }
  return { entries, problems };
}

/**
 * Moves what is indented below a name onto its line, so that it is not mistaken for another job.
 * @param {string} text
 */
function unnest(text) {
  return text.replace(nested, (_, _indent, name, below) => `${name} ${contentLines(below).join(', ')}`);
}

/**
 * @param {unknown} value
 * @param {string} defaultLabel
 */
function labelOf(value, defaultLabel) {
  if (typeof value !== 'string') throw new Error(`must be one runner label, not ${JSON.stringify(value)}.`);
  const label = parseLabel(value) || defaultLabel;
  if (!label) throw new Error('needs a runner label, or the default input.');
  return label;
}
