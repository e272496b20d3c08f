// Looks for secrets in a run's files and pictures.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from 'playwright-core/lib/utilsBundle';

/** Returns one string with the name of every file in the run and the content of all but the PNGs, decompressed. */
export function everything({ dir }) {
  const paths = readdirSync(dir, { recursive: true }).filter((path) => statSync(join(dir, path)).isFile());
  const read = (path) => (path.endsWith('.zst') ? execFileSync('zstd', ['-dcq', join(dir, path)]) : readFileSync(join(dir, path)));
  return [...paths, ...paths.filter((path) => !path.endsWith('.png')).map(read)].join('\n');
}

/** Asserts that `text` contains none of the `secrets`. A failure shows the text around each one. */
export function assertAbsent(text, secrets) {
  const around = (secret) => text.substr(Math.max(0, text.indexOf(secret) - 150), 300);
  assert.deepEqual(secrets.filter((secret) => text.includes(secret)).map(around), []);
}

/** Counts a PNG's red and blue pixels. Test pages show secrets in red, and text that must stay visible in blue. */
export function ink(png) {
  const { data } = PNG.sync.read(png);
  const counts = { red: 0, blue: 0 };
  for (let at = 0; at < data.length; at += 4) {
    counts.red += data[at] > 200 && data[at + 1] < 60 && data[at + 2] < 60;
    counts.blue += data[at] < 60 && data[at + 1] < 60 && data[at + 2] > 200;
  }
  return counts;
}

/** The names of the run's screenshots that show any red. */
export const picturesWithSecrets = ({ dir }) =>
  readdirSync(join(dir, 'steps')).filter((name) => name.endsWith('.png') && ink(readFileSync(join(dir, 'steps', name))).red);

/** The style that gives a test page the colours that `ink` counts. */
export const INK_STYLE =
  '<style>* { font: bold 20px monospace; caret-color: black } .secret, input, select, textarea { color: red } .stays { color: blue }</style>';
