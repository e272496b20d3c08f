// Runs `diff`, and picks out what it found.
import assert from 'node:assert/strict';
import { webwitness } from './webwitness.js';

/** The output of `diff --json`, whose exit status must agree with its verdict. */
export async function diff(cwd, ...args) {
  const { status, stdout, stderr } = await webwitness(['diff', '--json', ...args], { cwd });
  assert.ok(stdout, stderr);
  const found = JSON.parse(stdout);
  assert.equal(status, found.verdict === 'same' ? 0 : 1);
  return found;
}

/** For each DOM change, its removed and added words, or the whole of what came or went. */
export const edits = (found) =>
  found.steps
    .flatMap((pair) => pair.dom.changes)
    .map(({ words, before, after }) =>
      words.length ? words.filter(({ state }) => state !== 'same').map(({ text }) => text) : [before, after],
    );
