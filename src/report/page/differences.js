// The top of a suite's diff: each change once, with the tests that show it.
/** @import { Group } from './overview.js' */
/** @import { Diff, Difference } from './types.js' */
import { openDialog } from './dialog.js';
import { counted, h, someOf } from './dom.js';
import { findingView, listing } from './overview.js';
import { testName } from './tests.js';

const LOST_KINDS = ['hidden', 'covered', 'unscrollable', 'clipped', 'unreadable'];

/** Whether a person can no longer see or use something. @param {{ kind: string }} change */
export const isLost = ({ kind }) => LOST_KINDS.includes(kind);

/** @param {Diff} diff @returns {Group[]} */
export function differenceGroups(diff) {
  /** @param {string} judgement */
  const judged = (judgement) => diff.differences.filter((it) => it.judgement === judgement && it.kind !== 'test');
  /** @param {Difference[]} some */
  const changes = (some) => listing(some, (difference) => differenceView(diff, difference));
  /** @param {string} text @param {string | null} [why] */
  const plain = (text, why) => findingView(text, why, {}, () => openDialog('drawer', 'Note', h('pre', '', text)));
  /** @param {string} state */
  const tests = (state) =>
    listing(
      diff.tests.filter((test) => test.state === state && !(test.is_hook && state === 'elsewhere')),
      (test) => plain(testName(test)),
    );
  const writes = listing(diff.new_writes, ({ decision, request, test }) => plain(request, `${decision}${test ? ` in ${test}` : ''}`));
  return [
    { tone: 'bad', symbol: 'eye', title: 'Lost to the user', ...changes(judged('new').filter(isLost)) },
    {
      tone: 'changed',
      symbol: 'changed',
      title: 'Changes',
      none: 'No other change',
      ...changes(judged('new').filter((it) => !isLost(it))),
    },
    { tone: 'write', symbol: 'write', title: 'New writes and blocks', none: 'No new writes or blocks', ...writes },
    { tone: 'good', symbol: 'good', title: 'Accepted', ...changes(judged('accepted')) },
    { tone: 'warn', symbol: 'caution', title: 'Unstable', ...changes(judged('unstable')) },
    { tone: 'changed', symbol: 'play', title: 'New tests', ...tests('added') },
    { tone: 'changed', symbol: 'play', title: 'Removed or skipped', ...tests('removed') },
    { tone: 'warn', symbol: 'caution', title: 'Failed in the baseline', ...tests('uncompared') },
    { tone: '', symbol: 'play', title: 'In other shards', ...tests('elsewhere') },
  ];
}

/** @param {Diff} diff @param {Difference} difference */
function differenceView(diff, { kind, to, text, sightings, ignore }) {
  const inTests = [...Map.groupBy(sightings, ({ test }) => test).values()].map(([first]) => first);
  const nameOf = (/** @type {typeof sightings[0]} */ { test }) => (test === null ? '' : testName(diff.tests[test]));
  const isOnlyInA = to === undefined && ['step', 'request', 'error'].includes(kind);
  const stepOf = (/** @type {typeof sightings[0]} */ { step }) => (isOnlyInA && step ? `A${step}` : step);
  const where = inTests.length > 1 ? `in ${counted(inTests.length, 'test')}` : nameOf(inTests[0]);
  const quieting = ignore && `; add ${JSON.stringify(ignore.value)} to ${ignore.setting}`;
  return findingView(wordsIn(text), [where, quieting], { step: stepOf(inTests[0]) }, () => {
    const visit = (/** @type {typeof sightings[0]} */ sighting) => () => {
      dialog.close();
      location.hash = `step-${stepOf(sighting)}`;
    };
    const dialog = openDialog(
      'drawer',
      where || 'Change',
      h('pre', '', wordsIn(text)),
      someOf(inTests, 100, (it) => findingView(nameOf(it) || it.place, nameOf(it) && it.place, {}, visit(it))),
    );
  });
}

/** With `[-old-]` and `{+new+}` picked out. @param {string} text */
function wordsIn(text) {
  return text
    .split(/(\[-.*?-\]|\{\+.*?\+\})/)
    .map((part, place) => (place % 2 ? h(part[0] === '[' ? 'del' : 'ins', '', part.slice(2, -2)) : part));
}
