import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['bundles', 'target', 'runs', '.tools', 'fixtures/run*'] },
  js.configs.recommended,
  { files: ['benches/**/*.jsx'], languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } } },
  { files: ['src/**/*.js'], languageOptions: { globals: globals.browser } },
  // These are injected as plain text, and declare what they define with `exported`.
  {
    files: ['src/record/browser/freeze/*.js', 'src/record/{error-page,udp,coverage/leaving}.js', 'src/agent/driver/*.js'],
    languageOptions: { sourceType: 'script' },
  },
  // This is copied into exported tests, where a comment for the linter would only puzzle.
  {
    files: ['src/agent/rerun/playwright/unsent-requests.js'],
    languageOptions: { globals: { production: 'readonly', refusesNewWrites: 'readonly' } },
    rules: { 'no-unused-vars': ['error', { varsIgnorePattern: '^blockUnsentRequests$' }] },
  },
  // Tests and benchmarks hold functions that run in the page as well.
  { ignores: ['src/**/*.js'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
