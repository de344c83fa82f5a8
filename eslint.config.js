import js from '@eslint/js';
import globals from 'globals';

export default [
  // Each client lints itself, and htmx is not ours.
  { ignores: ['clients/', 'static/htmx.min.js'] },
  js.configs.recommended,
  { files: ['static/*.js'], languageOptions: { sourceType: 'script', globals: globals.browser } },
  { files: ['e2e/**/*.mjs'], languageOptions: { globals: globals.node } },
];
