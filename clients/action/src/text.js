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
 * The lines that hold something, without YAML's comments and dashes. `shard #1` is a name, not a comment.
 * @param {string} text
 */
export function contentLines(text) {
  return text
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^---\s*$|^\s*#.*|\s#(?!\d).*/, '').replace(/^\s*-\s/, '').trim())
    .filter(Boolean);
}

/** @param {unknown} error */
export function errorMessage(error) {
  return error instanceof Error ? error.message : String(error);
}
