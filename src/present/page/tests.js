// Names a run's tests, lists them in a table, and orders the run's steps by them.
/** @import { Run, Step, Test, TestName } from './types.js' */
import { h, formatDuration } from './dom.js';
import { explainLeftOut } from './left-out.js';
import { MAX_ROW_TEXT, searchableTable } from './table.js';

/**
 * Writes a test's full name, as in "[chromium] cart.spec.js › adds an item".
 * @param {TestName} test
 */
export function testName({ project, file, title }) {
  const projectPart = project ? `[${project}] ` : '';
  const filePart = file ? `${file} › ` : '';
  return `${projectPart}${filePart}${title}`;
}

/**
 * Lists the last attempt of each test, which decides its outcome. Failures come first, and then the order is by name.
 * @param {Run} run
 */
export function lastAttempts({ tests }) {
  // A later attempt replaces an earlier one with the same name.
  const lastByName = new Map(tests.map((test) => [testName(test), test]));
  return [...lastByName.values()].sort(
    (a, b) => Number(hasTestFailed(b)) - Number(hasTestFailed(a)) || testName(a).localeCompare(testName(b)),
  );
}

/**
 * Puts each test's steps together, since those of parallel workers are recorded interleaved.
 * @param {Step[]} steps
 */
export function groupedByTest(steps) {
  const stepsByTest = Map.groupBy(steps, ({ test }) => test);
  return [...stepsByTest.values()].flat();
}

/**
 * Makes the section that lists a run's tests.
 * @param {() => Run} currentRun
 */
export function testTable(currentRun) {
  return searchableTable({
    id: 'tests',
    title: 'Tests',
    noun: 'test',
    columns: { step: 'Steps', level: 'Outcome', text: 'Test' },
    filters: { All: () => true, Failed: hasTestFailed, Retried: ({ attempt }) => attempt > 1 },
    searchText: testSearchText,
    render: (test) => testRow(currentRun(), test),
  });
}

/**
 * Says whether a test failed. An interrupted test counts only if it has ended, since it may otherwise still be running.
 * @param {Test} test
 */
function hasTestFailed({ outcome, ended }) {
  return outcome === 'failed' || (outcome === 'interrupted' && ended !== null);
}

/**
 * Returns the text that the table's search field matches.
 * @param {Test} test
 */
function testSearchText(test) {
  return `${testName(test)} ${test.outcome}`;
}

/**
 * Shows a test as a row. A click goes to its first step, or to its last if it failed.
 * @param {Run} run
 * @param {Test} test
 */
function testRow(run, test) {
  const steps = run.steps.filter((step) => step.test === test.test);
  const isRunning = test.ended === null && run.manifest.status === 'running';
  const isLeftOut = run.left_out.includes(test.test);
  let outcome = isRunning ? 'running' : test.outcome;
  if (outcome === 'passed' && test.attempt > 1) outcome = 'flaky';
  let tone = '';
  if (hasTestFailed(test)) tone = 'bad';
  else if (outcome === 'passed') tone = 'good';
  else if (outcome === 'flaky') tone = 'warn';

  const remarks = [];
  if (test.attempt > 1) remarks.push(`attempt ${test.attempt}`);
  if (test.ended !== null) remarks.push(formatDuration(test.ended - test.t));

  function goToStep() {
    const target = hasTestFailed(test) ? steps.at(-1) : steps.at(0);
    if (target) location.hash = `step-${target.step}`;
    else if (isLeftOut) explainLeftOut(run.manifest.id, test.title);
  }

  return h(
    'button',
    { className: 'row message', onclick: goToStep },
    h('span', 'step', isLeftOut ? '…' : String(steps.length)),
    h('span', 'level', h('span', `pill ${tone}`, outcome)),
    h('span', 'text', testName(test).slice(0, MAX_ROW_TEXT), h('span', 'query', `  ${remarks.join(', ')}`)),
  );
}
