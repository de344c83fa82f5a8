// Parses a job's default, which may take any form that `runs-on` takes. Each error completes "Input NAME …".

import { parseLabel } from './parsers.js';
import { stripComments } from './text.js';
import { readList, readMapping } from './yaml.js';

/** @import { Entry } from './yaml.js' */

/** @typedef {string | string[] | { group?: string, labels?: string | string[] }} RunsOn */

export const groupFields = ['group', 'labels'];

/**
 * @param {unknown} value text, or part of a JSON document
 * @returns {RunsOn} an empty string if the value is blank
 */
export function parseRunsOn(value) {
  const mapping = readMapping(value);
  if (!mapping) return parseLabels(value);

  const [stray] = mapping.strays;
  if (stray) throw new Error(`must hold "field: value" pairs, not ${JSON.stringify(stray)}.`);
  return parseGroup(mapping.entries);
}

/**
 * @param {Entry[]} entries
 * @returns {RunsOn}
 */
export function parseGroup(entries) {
  /** @type {Record<string, string | string[]>} */
  const group = {};
  for (const { key, value } of entries) {
    const field = key.toLowerCase();
    if (!groupFields.includes(field)) {
      throw new Error(`has the field ${JSON.stringify(key)}, but a runner group has only group and labels.`);
    }
    if (field in group) throw new Error(`has ${field} twice.`);

    const parsed = field === 'group' ? parseOneLabel(value) : parseLabels(value);
    if (parsed) group[field] = parsed;
  }

  if (Object.keys(group).length === 0) throw new Error('needs a group or labels.');
  return group;
}

/**
 * The text of an output: a label as it is, and a list or a group as JSON.
 * @param {RunsOn} runsOn
 */
export function formatRunsOn(runsOn) {
  return typeof runsOn === 'string' ? runsOn : JSON.stringify(runsOn);
}

/** @param {unknown} value */
function parseLabels(value) {
  const items = readList(value);
  if (!items) return parseOneLabel(value);

  // Release 0.1 routes a lone label after a dash, so that is not a list.
  const isLoneDash = items.length === 1 && typeof value === 'string' && stripComments(value).trim().startsWith('-');
  if (isLoneDash) return parseOneLabel(items[0]);

  const labels = items.map(parseOneLabel).filter(Boolean);
  if (labels.length === 0) throw new Error('has a list with no label in it.');
  return labels;
}

/** @param {unknown} value */
function parseOneLabel(value) {
  const text = value ?? '';
  if (typeof text !== 'string') throw new Error(`must be one runner label, not ${JSON.stringify(value)}.`);
  return parseLabel(text);
}
