// The groups under a diff's cards: the new writes, the tests that were not compared, and what would quiet an unstable change.
/** @import { Group } from './overview.js' */
/** @import { Diff } from './types.js' */
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { findingView, listing } from './overview.js';
import { testName } from './tests.js';

/**
 * @param {Diff} diff
 * @returns {Group[]}
 */
export function differenceGroups(diff) {
  const writes = listing(diff.new_writes, ({ decision, request, test }) => noteView(request, test ? `${decision} in ${test}` : decision));
  const ignores = diff.differences.flatMap(({ ignore }) => ignore ?? []);
  const remedies = listing(ignores, ({ setting, value }) => noteView(`Add ${JSON.stringify(value)} to ${setting}`));
  return [
    { tone: 'write', symbol: 'write', title: 'New writes and blocks', none: 'No new writes or blocks', ...writes },
    { tone: 'warn', symbol: 'caution', title: 'To quiet the unstable', ...remedies },
    { tone: 'changed', symbol: 'play', title: 'New tests', ...testsInState(diff, 'added') },
    { tone: 'changed', symbol: 'play', title: 'Removed or skipped', ...testsInState(diff, 'removed') },
    { tone: 'warn', symbol: 'caution', title: 'Unchecked', ...testsInState(diff, 'unchecked') },
    { tone: '', symbol: 'play', title: 'In other shards', ...testsInState(diff, 'elsewhere') },
  ];
}

/**
 * Makes a line of the summary. A click opens its whole text in a drawer.
 * @param {string} text
 * @param {string | null} [why]
 */
export function noteView(text, why) {
  return findingView(text, why, {}, () => openDialog('drawer', 'Note', h('pre', '', text)));
}

/**
 * Lists the tests in a state, except for hooks (such as `beforeAll`) that ran only in other shards.
 * @param {Diff} diff
 * @param {string} state
 */
function testsInState(diff, state) {
  const tests = diff.tests.filter((test) => test.state === state && !(test.is_hook && state === 'elsewhere'));
  return listing(tests, (test) => noteView(testName(test)));
}
