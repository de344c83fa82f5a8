// Reads the small part of YAML that `runs-on` and a job's needs are written in: lists and mappings, in brackets or indented.
// It reads one level at a time and leaves each value as text, so that a mistake in one job does not hide the others.

import { isObject, parseJson } from './json.js';
import { contentLines, stripComments, unquote } from './text.js';

/**
 * @typedef {object} Entry
 * @property {string} key
 * @property {unknown} value text that is not yet parsed, or part of a JSON document
 * @property {boolean} [isIndented] whether it is indented further than the entry before it
 */

/**
 * @typedef {object} Mapping
 * @property {Entry[]} entries
 * @property {string[]} strays the lines that are not `key: value` pairs
 */

const pair = /^("[^"]*"|'[^']*'|[^:\n]+?)\s*:(.*)$/s;
const dash = /^-(?:\s+|$)/;

// A comma alone does not end a pair: Depot's labels carry options after one.
const commaBeforePair = /,\s*(?=(?:"[^"]*"|'[^']*')\s*:|[^,:"'=]+:)/;

// A colon with no space after it is part of a label, as in `ghcr.io/acme/runner:14`.
const blockMappingStart = /^["']?[\w-]+["']?\s*:\s/;

// Brackets and quotes are special only where a key or a value starts.
const opening = /(?<=(?:^|[:,\n])\s*)(?:[[{]|"[^"\n]*"|'[^'\n]*')/;

/**
 * @param {unknown} value text, or part of a JSON document
 * @returns {unknown[] | undefined} undefined if the value is not a list
 */
export function readList(value) {
  if (typeof value !== 'string') return Array.isArray(value) ? value : undefined;

  const text = content(value);
  if (text.startsWith('[')) {
    checkBrackets(text, ']');
    const json = parseJson(text);
    return Array.isArray(json) ? json : split(text.slice(1, -1), /,/);
  }

  const lines = text.split('\n').map((line) => line.trim());
  return lines.every((line) => dash.test(line)) ? lines.map((line) => line.replace(dash, '')) : undefined;
}

/**
 * @param {unknown} value text, or part of a JSON document
 * @returns {Mapping | undefined} undefined if the value is not a mapping
 */
export function readMapping(value) {
  if (typeof value !== 'string') return isObject(value) ? mappingOf(value) : undefined;

  const text = content(value);
  if (text.startsWith('{')) {
    checkBrackets(text, '}');
    return readEntries(text);
  }
  return blockMappingStart.test(text) ? readEntries(value) : undefined;
}

/**
 * Reads `key: value` pairs. Braces and commas are allowed, so nearly valid JSON still yields its entries.
 * @param {string} text
 * @returns {Mapping}
 */
export function readEntries(text) {
  const json = parseJson(text);
  if (isObject(json)) return mappingOf(json);

  /** @type {Entry[]} */
  const entries = [];
  const strays = [];
  let previousIndent = Infinity;
  for (const { line, below } of blocks(stripBraces(stripComments(text)))) {
    const isIndented = indentOf(line) > previousIndent;
    previousIndent = indentOf(line);

    // Plain text below a key reads as if it stood on the key's line.
    const hasCollection = isCollection(below);
    const joined = hasCollection ? line : `${line} ${contentLines(below.join('\n')).join(', ')}`;

    const items = split(joined.trim().replace(dash, '').replace(/,$/, ''), commaBeforePair);
    for (const [index, item] of items.entries()) {
      const [, key, inline = ''] = pair.exec(item) ?? [];
      if (key === undefined || item.startsWith('[{')) {
        strays.push(item);
        continue;
      }
      const value = hasCollection && index === items.length - 1 ? below.join('\n').replace(/,$/, '') : inline.trim();
      entries.push({ key: unquote(key), value, isIndented });
    }
  }
  return { entries, strays };
}

/**
 * Splits text at each separator that is outside brackets and quotes.
 * @param {string} text
 * @param {RegExp} separator
 */
export function split(text, separator) {
  const parts = [];
  let partStart = 0;
  const scanner = new RegExp(`(${opening.source})|${separator.source}`, 'g');
  for (let match = scanner.exec(text); match; match = scanner.exec(text)) {
    if (match[1] === undefined) {
      parts.push(text.slice(partStart, match.index));
      partStart = scanner.lastIndex;
    } else if (/^[[{]/.test(match[1])) {
      // A bracket that is never closed must not swallow the entries after it.
      scanner.lastIndex = bracketsEnd(text, match.index) ?? scanner.lastIndex;
    }
  }
  return [...parts, text.slice(partStart)];
}

/**
 * Groups each line that ends in a colon with the lines that hold its value.
 * @param {string} text
 */
function blocks(text) {
  /** @type {{ line: string, below: string[] }[]} */
  const found = [];
  for (const line of split(text, /\n/).filter((part) => part.trim())) {
    const last = found.at(-1);
    if (last && belongsTo(last, line)) {
      last.below.push(line);
    } else {
      found.push({ line, below: [] });
    }
  }
  return found;
}

/**
 * @param {{ line: string, below: string[] }} block
 * @param {string} next
 */
function belongsTo({ line, below }, next) {
  if (!line.trimEnd().endsWith(':')) return false;
  if (indentOf(next) > indentOf(line)) return true;

  // YAML lets a list stand level with its key. A dash before a pair starts another entry, unless such a list has begun.
  const item = next.trim();
  const listHasBegun = below[0] !== undefined && indentOf(below[0]) === indentOf(line);
  return indentOf(next) === indentOf(line) && dash.test(item) && (listHasBegun || !pair.test(item));
}

/** @param {string[]} lines the lines below a key */
function isCollection(lines) {
  const text = lines.join('\n').trim();
  return /^[[{]/.test(text) || blockMappingStart.test(text) || (lines.length > 1 && lines.every((line) => dash.test(line.trim())));
}

/**
 * @param {string} text
 * @param {number} start the index of an opening bracket
 * @returns {number | undefined} the index after the bracket that closes it
 */
function bracketsEnd(text, start) {
  let depth = 0;
  for (const token of text.slice(start).matchAll(/"[^"\n]*"|(?<!\w)'[^'\n]*'|[[\]{}]/g)) {
    if (token[0] === '[' || token[0] === '{') depth++;
    if (token[0] === ']' || token[0] === '}') depth--;
    if (depth === 0) return start + token.index + 1;
  }
  return undefined;
}

/**
 * @param {string} text starts with an opening bracket
 * @param {string} closer
 */
function checkBrackets(text, closer) {
  const end = bracketsEnd(text, 0);
  if (end === undefined || text[end - 1] !== closer) throw new Error(`lacks a closing ${closer} in ${JSON.stringify(text)}.`);
  if (end < text.length) throw new Error(`has ${JSON.stringify(text.slice(end).trim())} after its closing ${closer}.`);
}

/**
 * Drops the braces around a whole mapping, even if one is missing. A closing brace that belongs to the last value stays.
 * @param {string} text
 */
function stripBraces(text) {
  const inside = text.replace(/^\s*\{/, '');
  const hasSpareCloser = inside.split('}').length > inside.split('{').length;
  return hasSpareCloser ? inside.replace(/\}\s*$/, '') : inside;
}

/**
 * A value without its comments, or the quotes that people put around brackets to keep YAML from reading them.
 * @param {string} value
 */
function content(value) {
  const text = stripComments(value).trim();
  return /^["'][[{]/.test(text) ? unquote(text) : text;
}

/**
 * @param {Record<string, unknown>} object
 * @returns {Mapping}
 */
function mappingOf(object) {
  return { entries: Object.entries(object).map(([key, value]) => ({ key: key.trim(), value })), strays: [] };
}

/** @param {string} line */
function indentOf(line) {
  return line.length - line.trimStart().length;
}
