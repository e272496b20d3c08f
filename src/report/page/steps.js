// One run's steps as frames of the film.
/** @import { Frame } from './film.js' */
/** @import { Message, Printed, Row, Run, Step } from './types.js' */
import { loadJson } from './assets.js';
import { changesView } from './changes.js';
import { isError, messageRow } from './console.js';
import { h, icon, later, quiet, scrollable, someOf } from './dom.js';
import { pane } from './film.js';
import { isBlocked, isDropped, isWrite, requestRow } from './requests.js';
import { byTest, testName } from './tests.js';

/** @param {Run} run @returns {Frame[]} */
export function stepFrames(run) {
  const requests = Map.groupBy(
    run.requests.filter((row) => !isDropped(row)),
    ({ step }) => step,
  );
  const messages = Map.groupBy(run.messages, ({ step }) => step);
  const output = Map.groupBy(run.output, ({ step }) => step);
  return byTest(run.steps).map((step) =>
    stepFrame(run, step, requests.get(step.step) ?? [], messages.get(step.step) ?? [], output.get(step.step) ?? []),
  );
}

/** @param {Run} run @param {Step} step @param {Row[]} requests @param {Message[]} messages @param {Printed[]} output @returns {Frame} */
function stepFrame(run, step, requests, messages, output) {
  const marks = [
    run.overview.causes.some((cause) => cause.step === step.step) && { tone: 'bad', symbol: 'bad', title: 'It failed after this step' },
    requests.some(isBlocked) && { tone: 'bad', symbol: 'blocked', title: 'Something was blocked' },
    messages.some(isError) && { tone: 'bad', symbol: 'error', title: 'A console error' },
    requests.some(({ failed }) => failed) && { tone: 'warn', symbol: 'failed', title: 'A request failed' },
    requests.some((row) => isWrite(row) && !row.failed) && { tone: 'write', symbol: 'write', title: 'A write went through' },
    !!step.gap && { tone: 'warn', symbol: 'caution', title: 'A gap in the record' },
  ].filter((mark) => !!mark);
  const test = step.test === null ? undefined : run.tests[step.test];
  const group = test && testName(test) + (test.attempt > 1 ? ` (attempt ${test.attempt})` : '');
  const printed = output.map(({ text }) => text).join('\n');
  const absent = step.is_under_way ? 'Waiting: the step is still under way' : step.gap ? `Not captured: ${step.gap}` : 'Not captured';
  /** @param {Row} row */
  const weight = (row) => Number(isBlocked(row) || isWrite(row) || !!row.failed);
  return {
    number: step.step,
    label: step.label,
    url: step.url,
    test: test && { title: test.title, name: group ?? '' },
    marks,
    sides: [
      {
        label: 'Before',
        key: step.before_shot,
        absent,
        outlines: step.box && step.viewport ? [step.box] : [],
        span: step.viewport,
        page: step.pages[0],
      },
      { label: 'After', key: step.after_shot, absent, page: step.pages[1] },
    ],
    notes: () => stepNotes(step),
    panes: () => [
      pane(
        'Page changes',
        null,
        step.changes
          ? later(loadJson(step.changes).then(changesView))
          : quiet(step.before_shot && step.after_shot ? 'The DOM did not change.' : 'There is nothing to compare.'),
      ),
      h(
        'div',
        '',
        pane(
          'Requests',
          requests.length,
          requests.length
            ? someOf(
                requests.toSorted((a, b) => weight(b) - weight(a)),
                6,
                (row) => requestRow(run, row),
              )
            : quiet('None.'),
        ),
        pane('Console', messages.length, messages.length ? someOf(messages, 5, messageRow) : quiet('Nothing.')),
        printed && pane('Output', null, scrollable(printed)),
      ),
    ],
    version: JSON.stringify([step, requests.length, messages.length, marks]),
  };
}

/** @param {Step} step */
export function stepNotes({ gap, unsettled, answer, tab, hook, test }) {
  return [
    hook && h('p', 'note', `Shared between tests: ${hook}`),
    tab > 1 && test === null && h('p', 'note', `In tab ${tab}`),
    gap && h('p', 'note warn', icon('caution'), `A gap in the record: ${gap}`),
    unsettled && h('p', 'note warn', icon('caution'), `Captured before the page had settled: ${unsettled}`),
    answer && h('pre', { className: 'answer', tabIndex: 0 }, answer),
  ];
}
