// The summary of a diff that is organised by change, as for a test suite. Each distinct change is listed once, with the
// tests in which it occurs.
/** @import { Group } from './overview.js' */
/** @import { Diff, Difference, Sighting, Span } from './types.js' */
import { openDialog } from './dialog.js';
import { counted, h, pagedList } from './dom.js';
import { findingView, listing } from './overview.js';
import { testName } from './tests.js';

const LOST_KINDS = ['failed', 'hidden', 'covered', 'unscrollable', 'clipped', 'unreadable'];

/**
 * Whether a change fails a test, or makes an element invisible or unusable.
 * @param {{ kind: string }} change
 */
export const isLost = ({ kind }) => LOST_KINDS.includes(kind);

/**
 * Builds the summary's groups: the changes, the new writes, and the tests that were not compared.
 * @param {Diff} diff
 * @returns {Group[]}
 */
export function differenceGroups(diff) {
  // Added and removed tests have groups of their own.
  const changes = diff.differences.filter(({ kind }) => kind !== 'test');
  /** @param {string} wanted */
  const judged = (wanted) => changes.filter(({ judgement }) => judgement === wanted);
  /** @param {Difference[]} differences */
  const listOf = (differences) => listing(differences, (difference) => differenceView(diff, difference));
  const losses = judged('new').filter(isLost);
  const otherChanges = judged('new').filter((difference) => !isLost(difference));
  const writes = listing(diff.new_writes, ({ decision, request, test }) => noteView(request, test ? `${decision} in ${test}` : decision));
  return [
    { tone: 'bad', symbol: 'eye', title: 'Lost to the user', ...listOf(losses) },
    { tone: 'changed', symbol: 'changed', title: 'Changes', none: 'No other change', ...listOf(otherChanges) },
    { tone: 'write', symbol: 'write', title: 'New writes and blocks', none: 'No new writes or blocks', ...writes },
    { tone: 'good', symbol: 'good', title: 'Accepted', ...listOf(judged('accepted')) },
    { tone: 'warn', symbol: 'caution', title: 'Unstable', ...listOf(judged('unstable')) },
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

/**
 * Makes a change's line. A click opens a drawer with a link to each test in which the change occurs.
 * @param {Diff} diff
 * @param {Difference} difference
 */
function differenceView(diff, difference) {
  const { kind, to, sightings, ignore } = difference;
  const spans = diff.difference_spans[diff.differences.indexOf(difference)];
  const firstInEachTest = [...Map.groupBy(sightings, ({ test }) => test).values()].map(([first]) => first);
  const isOnlyInA = to === undefined && ['step', 'request', 'error'].includes(kind);
  /** @param {Sighting} sighting */
  const stepOf = ({ step }) => (isOnlyInA && step ? `A${step}` : step);
  /** @param {Sighting} sighting */
  const testOf = ({ test }) => (test === null ? '' : testName(diff.tests[test]));
  const where = firstInEachTest.length > 1 ? `in ${counted(firstInEachTest.length, 'test')}` : testOf(firstInEachTest[0]);
  const remedy = ignore && `; add ${JSON.stringify(ignore.value)} to ${ignore.setting}`;

  function openDrawer() {
    /** @param {Sighting} sighting */
    function linkView(sighting) {
      const test = testOf(sighting);
      return findingView(test || sighting.place, test && sighting.place, {}, () => {
        dialog.close();
        location.hash = `step-${stepOf(sighting)}`;
      });
    }
    const dialog = openDialog('drawer', where || 'Change', h('pre', '', spans.map(spanView)), pagedList(firstInEachTest, 100, linkView));
  }
  return findingView(spans.map(spanView), [where, remedy], { step: stepOf(firstInEachTest[0]) }, openDrawer);
}

/** @param {Span} span */
function spanView({ role, text }) {
  if (role === 'old') return h('del', '', text);
  if (role === 'new') return h('ins', '', text);
  return text;
}
