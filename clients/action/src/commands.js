// Workflow commands and outputs. Everything that the runner reads as an instruction is escaped and written here.

import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';

import { oneLine } from './text.js';

/**
 * The runner masks line by line, so each line of a badly pasted secret is registered.
 * @param {string} secret
 */
export function mask(secret) {
  for (const line of secret.match(/\S[^\r\n]*/g) ?? []) console.log(`::add-mask::${escapeData(line)}`);
}

/**
 * @param {'warning' | 'error'} level
 * @param {string} message
 */
export function annotate(level, message) {
  console.log(`::${level}::${escapeData(neutralize(`AutoPilot: ${message}`))}`);
}

/** @param {string} message must start with fixed text, since a leading `::` makes a command */
export function log(message) {
  console.log(neutralize(message));
}

/**
 * @param {string | undefined} path
 * @param {Record<string, string>} outputs
 */
export function setOutputs(path, outputs) {
  if (!path) throw new Error('GITHUB_OUTPUT is not set.');
  // The delimiter is random so that no value can end its block early.
  const delimiter = `end_${randomUUID()}`;
  const blocks = Object.entries(outputs).map(([name, value]) => `${name}<<${delimiter}\n${value}\n${delimiter}\n`);
  appendFileSync(path, blocks.join(''));
}

/**
 * Stops text from being read as a command. The runner still obeys the older `##[command]` form anywhere in a line.
 * @param {string} text
 */
function neutralize(text) {
  return oneLine(text).replaceAll('##[', '## [');
}

/** @param {string} line */
function escapeData(line) {
  return line.replaceAll('%', '%25');
}
