// Runs `webwitness diff`, and extracts the changes from its output.
import assert from 'node:assert/strict';
import { webwitness } from './webwitness.js';

/** Returns the parsed output of `diff --json`, after asserting that the exit status agrees with the verdict. */
export async function diff(cwd, ...args) {
  const { status, stdout, stderr } = await webwitness(['diff', '--json', ...args], { cwd });
  assert.ok(stdout, stderr);
  const found = JSON.parse(stdout);
  assert.equal(status, ['same', 'accepted'].includes(found.verdict) ? 0 : 1);
  return found;
}

/** Lists each DOM change as its removed and added words, or as `[before, after]` if it has no word-level diff. */
export const edits = (found) =>
  found.steps
    .flatMap((pair) => pair.dom.changes)
    .map(({ words, before, after }) =>
      words.length ? words.filter(({ state }) => state !== 'same').map(({ text }) => text) : [before, after],
    );
