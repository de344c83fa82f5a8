/**
 * @param {string} text
 * @returns {unknown} undefined if the text is not JSON
 */
export function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isObject(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * Follows keys through JSON of unknown shape. Inherited keys such as `constructor` are not followed.
 * @param {unknown} value
 * @param {...string} keys
 * @returns {unknown} undefined if the path ends early
 */
export function getPath(value, ...keys) {
  return keys.reduce((found, key) => (isObject(found) && Object.hasOwn(found, key) ? found[key] : undefined), value);
}
