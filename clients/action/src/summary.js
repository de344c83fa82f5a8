import { appendFileSync } from 'node:fs';

import { oneLine } from './text.js';

/** @import { RunnerChoice } from './decision.js' */

const explanations = new Map([
  ['cheapest', 'the lowest cost'],
  ['balanced', 'the best mix of cost and time'],
  ['fastest', 'the shortest time for a fair cost'],
  ['fork', 'runs from forks are not routed'],
  ['disabled', 'routing is turned off'],
  ['paused', 'routing is paused'],
  ['unknown_default', "the default's machine or price is unknown"],
  ['default_exceeds_limits', 'the default is outside the runner limits'],
  ['no_candidate', 'no allowed runner fits'],
  ['fallback', 'routing failed, as noted below'],
]);

/**
 * Writes HTML blocks, in which GitHub reads no Markdown.
 * @param {string | undefined} path
 * @param {Map<string, RunnerChoice>} choices by job name
 * @param {string} decisionId
 * @param {string[]} problems
 */
export function writeSummary(path, choices, decisionId, problems) {
  if (!path) return;
  const lines = [
    '### AutoPilot',
    '',
    '<table>',
    '<tr><th>Job</th><th>Default</th><th>Runner</th><th>Reason</th></tr>',
    ...[...choices].map(([name, choice]) => row(name, choice)),
    '</table>',
    ...problems.map((problem) => `<p>${code(problem)}</p>`),
    ...(decisionId ? [`<p>Decision ${code(decisionId)}</p>`] : []),
  ];
  appendFileSync(path, `${lines.join('\n')}\n\n`);
}

/**
 * @param {string} name
 * @param {RunnerChoice} choice
 */
function row(name, { defaultLabel, runner, reason }) {
  const why = explanations.has(reason) ? `${code(reason)}: ${explanations.get(reason)}` : code(reason);
  return `<tr><td>${code(name)}</td><td>${code(defaultLabel)}</td><td>${code(runner)}</td><td>${why}</td></tr>`;
}

/**
 * Inside `<code>`, GitHub also leaves addresses, mentions and emoji names alone.
 * @param {string} text
 */
function code(text) {
  const escaped = oneLine(text).replace(/[&<>[\]`*|\\]/g, (character) => `&#${character.charCodeAt(0)};`);
  return escaped && `<code>${escaped}</code>`;
}
