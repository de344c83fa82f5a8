// Reads the `names` input. A display name is free text, so a line is not read as YAML: all that follows the key is the name.

import { isObject, parseJson } from './json.js';
import { errorMessage, oneLine, unquote } from './text.js';
import { split } from './yaml.js';

// The server refuses a whole request that has a longer name.
const maxNameBytes = 1024;

const namedLine = /^(?:-\s+)?("[^"]*"|'[^']*'|[^:]+?)\s*:(.*)$/s;
const quotedName = /^("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')\s*,?(?:\s+#.*)?$/;
const endOfPairInBraces = /,\s*(?=["']?[\w-]+["']?\s*:)|,?[ \t]*[\r\n]/;

/**
 * A name that cannot be used is left out with a warning, because routing works without it.
 * @param {string} text
 * @param {string[]} jobKeys
 * @returns {{ names: Map<string, string>, warnings: string[] }} names are by key, spelled as in `jobs`
 */
export function parseNames(text, jobKeys) {
  const json = parseJson(text);
  const { entries, warnings } = isObject(json) ? { entries: Object.entries(json), warnings: [] } : readLines(text);

  /** @type {Map<string, string>} */
  const names = new Map();
  for (const [typedKey, value] of entries) {
    try {
      const key = jobKeys.find((jobKey) => isSameKey(jobKey, typedKey));
      if (key === undefined) throw new Error('is not a key in jobs');
      if (entries.some(([otherKey, other]) => isSameKey(otherKey, key) && other !== value)) throw new Error('has two names');
      names.set(key, checkName(value));
    } catch (error) {
      warnings.push(`Input names: ${JSON.stringify(typedKey)} ${errorMessage(error)}, so it is left out.`);
    }
  }
  return { names, warnings: [...new Set(warnings)] };
}

/** @param {string} text */
function readLines(text) {
  const content = text.replace(/^[ \t]*(?:#.*|---[ \t]*$)/gm, '').trim();
  const inBraces = /^\{(.*)\}$/s.exec(content)?.[1];
  const lines = inBraces === undefined ? content.split(/[\r\n]/) : split(inBraces.replace(/,\s*$/, ''), endOfPairInBraces);

  /** @type {[string, unknown][]} */
  const entries = [];
  /** @type {string[]} */
  const warnings = [];
  for (const line of lines.map((part) => part.trim()).filter(Boolean)) {
    const [, key, name = ''] = namedLine.exec(line) ?? [];
    if (key === undefined) {
      warnings.push(`Input names must be "key: display name" lines or a JSON object, so ${JSON.stringify(line)} is left out.`);
      continue;
    }

    const quoted = quotedName.exec(name.trim())?.[1];
    const doubtful = quoted ? undefined : /\s#\s.*|,\s*[\w-]+:\s.*/.exec(name)?.[0];
    if (doubtful) {
      warnings.push(
        `Input names: ${JSON.stringify(doubtful.trim())} is read as part of the name of ${JSON.stringify(unquote(key))}. ` +
          'If it is, put the name in quotes. If not, move it to a line of its own.',
      );
    }
    entries.push([unquote(key), quoted ? unescapeQuoted(quoted) : name.trim()]);
  }
  return { entries, warnings };
}

/** @param {string} quoted a name in YAML's single or double quotes */
function unescapeQuoted(quoted) {
  const inside = quoted.slice(1, -1);
  return quoted.startsWith("'") ? inside.replaceAll("''", "'") : (parseJson(quoted) ?? inside);
}

/** @param {unknown} value */
function checkName(value) {
  if (typeof value !== 'string' && typeof value !== 'number') throw new Error('has a name that is not text');

  const name = oneLine(String(value)).trim();
  if (!name) throw new Error('has a blank name');
  if (Buffer.byteLength(name) > maxNameBytes) throw new Error(`has a name of more than ${maxNameBytes} bytes`);
  return name;
}

/**
 * @param {string} a
 * @param {string} b
 */
function isSameKey(a, b) {
  return a.trim().toLowerCase() === b.trim().toLowerCase();
}
