import { appendFileSync } from 'node:fs';

import { formatRunsOn } from './runs-on.js';
import { oneLine } from './text.js';

/** @import { Decision, RunnerChoice } from './decision.js' */

const explanations = new Map([
  ['cheapest', 'the lowest cost'],
  ['balanced', 'the best mix of cost and time'],
  ['fastest', 'the shortest time for a fair cost'],
  ['fork', 'runs from forks are not routed'],
  ['disabled', 'routing is turned off'],
  ['paused', 'routing is paused'],
  ['observe_only', 'the rollout is at 0, so AutoPilot only notes where the job would go'],
  ['outside_rollout', 'this run is not in the share that is moved'],
  ['rescued', 'this run was restarted because a provider left it waiting'],
  ['pinned', 'an admin pinned this job to its default'],
  ['unknown_default', "the default's machine or price is unknown"],
  ['default_exceeds_limits', 'the default is outside the runner limits'],
  ['no_candidate', 'no allowed runner fits'],
  ['provider_at_limit', 'a provider that would have been chosen has reached a limit on its jobs or spending'],
  ['provider_stalled', 'a provider that would have been chosen is not starting jobs'],
  ['keeps_failing', 'this job kept failing or timing out where it was moved'],
  ['closed_to_secrets', 'a provider that would have been chosen may not run jobs that use secrets'],
  ['fallback', 'routing failed, as noted below'],
]);

const assumedPrivateNote =
  'GitHub did not say whether this repository is public, so AutoPilot assumed that it is private. ' +
  "In a public repository GitHub's standard runners are free, and moving a job off them saves nothing.";

/**
 * Writes HTML blocks, in which GitHub reads no Markdown.
 * @param {string | undefined} path
 * @param {Map<string, RunnerChoice>} choices by job name
 * @param {Decision} decision
 * @param {string[]} messages
 */
export function writeSummary(path, choices, { id, assumedPrivate }, messages) {
  if (!path) return;
  const lines = [
    '### AutoPilot',
    '',
    '<table>',
    '<tr><th>Job</th><th>Default</th><th>Runner</th><th>Reason</th></tr>',
    ...[...choices].map(([name, choice]) => row(name, choice)),
    '</table>',
    ...(assumedPrivate ? [`<p>${assumedPrivateNote}</p>`] : []),
    ...messages.map((message) => `<p>${code(message)}</p>`),
    ...(id ? [`<p>Decision ${code(id)}</p>`] : []),
  ];
  appendFileSync(path, `${lines.join('\n')}\n\n`);
}

/**
 * @param {string} name
 * @param {RunnerChoice} choice
 */
function row(name, choice) {
  const explanation = explain(choice);
  const reason = explanation ? `${code(choice.reason)}: ${explanation}` : code(choice.reason);
  const why = choice.observed ? `${reason}. It would have run on ${code(choice.observed)}.` : reason;
  const cells = [code(name), code(formatRunsOn(choice.default)), code(formatRunsOn(choice.runner)), why];
  return `<tr>${cells.map((cell) => `<td>${cell}</td>`).join('')}</tr>`;
}

/** @param {RunnerChoice} choice */
function explain(choice) {
  const isKeptListOrGroup = choice.reason === 'unknown_default' && typeof choice.default !== 'string';
  return isKeptListOrGroup ? 'a list of labels or a runner group is never moved' : explanations.get(choice.reason);
}

/**
 * Inside `<code>`, GitHub also leaves addresses, mentions and emoji names alone.
 * @param {string} text
 */
function code(text) {
  const escaped = oneLine(text).replace(/[&<>[\]`*|\\]/g, (character) => `&#${character.charCodeAt(0)};`);
  return escaped && `<code>${escaped}</code>`;
}
