// A run's tests: as a table, and as the order of its steps.
/** @import { Run, Step, Test, TestName } from './types.js' */
import { h, lasting } from './dom.js';
import { searchableTable } from './table.js';

/** @param {TestName} test */
export const testName = ({ project, file, title }) => `${project ? `[${project}] ` : ''}${file ? `${file} › ` : ''}${title}`;

/** @param {Test} test */
export const hasFailed = ({ outcome, ended }) => outcome === 'failed' || (outcome === 'interrupted' && ended !== null);

/** The attempts that counted, those that failed first. @param {Run} run */
export function lastAttempts({ tests }) {
  const last = new Map(tests.map((test) => [testName(test), test]));
  return [...last.values()].sort((a, b) => Number(hasFailed(b)) - Number(hasFailed(a)) || testName(a).localeCompare(testName(b)));
}

/** Each test's steps together, though workers took theirs at once. @param {Step[]} steps */
export const byTest = (steps) => [...Map.groupBy(steps, ({ test }) => test).values()].flat();

/** @param {() => Run} currentRun */
export function testTable(currentRun) {
  return searchableTable({
    id: 'tests',
    title: 'Tests',
    noun: 'test',
    columns: { step: 'Steps', level: 'Outcome', text: 'Test' },
    filters: { All: () => true, Failed: hasFailed, Retried: ({ attempt }) => attempt > 1 },
    words: (/** @type {Test} */ test) => `${testName(test)} ${test.outcome}`,
    render: (test) => testRow(currentRun(), test),
  });
}

/** @param {Run} run @param {Test} test */
function testRow(run, test) {
  const steps = run.steps.filter((step) => step.test === test.test);
  const outcome = test.ended === null && run.manifest.status === 'running' ? 'running' : test.outcome;
  const remarks = [test.attempt > 1 && `attempt ${test.attempt}`, test.ended !== null && lasting(test.ended - test.t)].filter(Boolean);
  const onclick = () => {
    if (steps.length) location.hash = `step-${steps.at(hasFailed(test) ? -1 : 0)?.step}`;
  };
  return h(
    'button',
    { className: 'row message', onclick },
    h('span', 'step', String(steps.length)),
    h('span', 'level', h('span', `pill ${hasFailed(test) ? 'bad' : outcome === 'passed' ? 'good' : ''}`, outcome)),
    h('span', 'text', testName(test).slice(0, 500), h('span', 'query', `  ${remarks.join(', ')}`)),
  );
}
