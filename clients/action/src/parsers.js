// Each parser takes an input's trimmed, non-empty text. Its error completes "Input NAME …".

import { contentLines, oneLine, unquote } from './text.js';

const flags = new Map([
  ['true', true],
  ['yes', true],
  ['on', true],
  ['1', true],
  ['false', false],
  ['no', false],
  ['off', false],
  ['0', false],
]);

// These match several labels written as one. `runs-on` would read that as a label that no runner has, and wait for a day.
// A comma is part of a label only before an option, as in `depot-ubuntu-24.04,dagger=1`.
const severalLabels = /^[[{]|,(?![^,=]+=)/;
const joinedPairs = /: |[\s;][\w-]+:/;

/**
 * @param {string} expected
 * @param {string} text
 */
function mustBe(expected, text) {
  return new Error(`must be ${expected}, not ${JSON.stringify(text)}.`);
}

/**
 * Parses a name from a fixed set. The server validates it, and its error lists the valid names.
 * @param {string} text
 */
export function parseName(text) {
  return unquote(text).toLowerCase();
}

/** @param {string} text */
export function parseFlag(text) {
  const flag = flags.get(parseName(text));
  if (flag === undefined) throw mustBe('true or false', text);
  return flag;
}

/** @param {string} text */
export function parseCores(text) {
  const digits = /^(\d{1,6})\s*(?:v?cpus?|cores?)?$/.exec(parseName(text))?.[1];
  if (!digits) throw mustBe('a whole number such as 4', text);
  return Number(digits);
}

/** @param {string} text */
export function parseGigabytes(text) {
  const digits = /^(\d{1,6}(?:\.\d+)?)\s*(?:gi?b?)?$/.exec(parseName(text))?.[1];
  if (!digits) throw mustBe('a number of GB such as 16', text);
  return Number(digits);
}

/** @param {string} text */
export function parseGpus(text) {
  const name = parseName(text);
  const count = /^\d{1,6}$/.test(name) ? name : flags.get(name);
  if (count === undefined) throw mustBe('true, false or a whole number', text);
  return Number(count);
}

/**
 * @param {string} text
 * @returns {string[] | undefined} empty only for `[]`, which allows nothing
 */
export function parseList(text) {
  const content = contentLines(text).join(' ');
  const bracketed = /^\[(.*)\]$/.exec(content)?.[1];
  const names = (bracketed ?? content).match(/"[^"]*"|'[^']*'|[^\s,]+/g)?.map(parseName).filter(Boolean) ?? [];
  if (names.some((name) => /[[\]{}"']/.test(name))) {
    throw mustBe('names separated by commas or lines, or a JSON list', text);
  }
  // Separators alone are what is left of `${{ vars.A }},${{ vars.B }}` when neither is set.
  return names.length > 0 || bracketed !== undefined ? [...new Set(names)] : undefined;
}

/**
 * A label keeps its letter case, since it may be handed back to `runs-on` as it came.
 * @param {string} text
 */
export function parseLabel(text) {
  const label = unquote(text);
  if (label !== oneLine(label) || joinedPairs.test(label)) throw mustBe('one runner label', text.trim());
  if (severalLabels.test(label)) throw mustBe('one runner label, or a list such as [self-hosted, gpu]', text.trim());
  return label;
}

/**
 * The text is never quoted in an error, as it may hold a password.
 * @param {string} text
 * @returns {string} the server's address, with no slash at the end
 */
export function parseServerUrl(text) {
  const address = unquote(text);
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new Error('must be an address that starts with https:// or http://.');
  }
  const url = new URL(address);
  if (url.username || url.password) throw new Error('must not hold a user name or password.');
  return url.origin + url.pathname.replace(/\/+$/, '').replace(/\/api\/v1(\/tenant\/ci\/route)?$/, '');
}
