import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target', 'runs', '.tools', 'fixtures/run*'] },
  js.configs.recommended,
  { files: ['benches/**/*.jsx'], languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } } },
  { files: ['src/**/*.js'], languageOptions: { globals: globals.browser } },
  // These are injected as plain text, and declare what they define with `exported`.
  { files: ['src/browser/freeze/*.js', 'src/record/*.js', 'src/driver/*.js'], languageOptions: { sourceType: 'script' } },
  // Tests and benchmarks hold functions that run in the page as well.
  { ignores: ['src/**/*.js'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
