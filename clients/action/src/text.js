/**
 * Replaces whatever could start a new line or drive a terminal.
 * @param {string} text
 */
export function oneLine(text) {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ');
}

/**
 * Drops surrounding spaces and one pair of quotes, which YAML leaves in place inside a `|` block.
 * @param {string} text
 */
export function unquote(text) {
  return text.trim().replace(/^(["'])(.*)\1$/, '$2').trim();
}

/**
 * Drops YAML's comments and blank lines, and keeps the indentation. `shard #1` is a name, not a comment.
 * @param {string} text
 */
export function stripComments(text) {
  return text
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^---\s*$|^\s*#.*|\s#(?!\d).*/, ''))
    .filter((line) => line.trim())
    .join('\n');
}

/**
 * The lines that hold something, without YAML's comments and dashes.
 * @param {string} text
 */
export function contentLines(text) {
  return stripComments(text)
    .split('\n')
    .map((line) => line.replace(/^\s*-\s/, '').trim())
    .filter(Boolean);
}

/** @param {unknown} error */
export function errorMessage(error) {
  return error instanceof Error ? error.message : String(error);
}
