// Converts a run's steps (its recorded actions) into frames for the filmstrip in film.js.
/** @import { Frame, FrameMark } from './film.js' */
/** @import { Side } from './frame.js' */
/** @import { Message, Printed, Row, Run, Step } from './types.js' */
import { loadJson, loadScreenshot } from './assets.js';
import { changesView } from './changes.js';
import { isError, messageRow } from './console.js';
import { h, icon, asyncContent, mutedText, scrollable, pagedList } from './dom.js';
import { pane } from './film.js';
import { patchView } from './patch.js';
import { isBlocked, isDropped, isWrite, requestRow } from './requests.js';
import { groupedByTest, testName } from './tests.js';

/**
 * The requests, messages and output that belong to one step.
 * @typedef {{ requests: Row[], messages: Message[], output: Printed[] }} StepLogs
 */

/**
 * Makes a frame of each step.
 * @param {Run} run
 * @returns {Frame[]}
 */
export function stepFrames(run) {
  const notDropped = run.requests.filter((row) => !isDropped(row));
  const requests = Map.groupBy(notDropped, ({ step }) => step);
  const messages = Map.groupBy(run.messages, ({ step }) => step);
  const output = Map.groupBy(run.output, ({ step }) => step);
  return groupedByTest(run.steps).map((step) =>
    stepFrame(run, step, {
      requests: requests.get(step.step) ?? [],
      messages: messages.get(step.step) ?? [],
      output: output.get(step.step) ?? [],
    }),
  );
}

/**
 * Makes the frame of one step.
 * @param {Run} run
 * @param {Step} step
 * @param {StepLogs} stepLogs
 * @returns {Frame}
 */
function stepFrame(run, step, stepLogs) {
  const marks = stepMarks(run, step, stepLogs);
  return {
    number: step.step,
    label: step.label,
    url: step.url,
    test: stepTestLabels(run, step),
    marks,
    sides: stepSides(step),
    notes: () => stepNotes(step),
    panes: () => [pane('Page changes', null, stepChangesView(step)), stepLogPanes(run, stepLogs)],
    version: JSON.stringify([step, stepLogs.requests.length, stepLogs.messages.length, marks]),
  };
}

/**
 * Chooses the icons on a step's thumbnail.
 * @param {Run} run
 * @param {Step} step
 * @param {StepLogs} stepLogs
 */
function stepMarks(run, step, { requests, messages }) {
  const isFailurePoint = run.overview.causes.some((cause) => cause.step === step.step);
  const hasWritten = requests.some((row) => isWrite(row) && !row.failed);
  /** @type {FrameMark[]} */
  const marks = [];
  if (isFailurePoint) marks.push({ tone: 'bad', symbol: 'bad', title: 'It failed after this step' });
  if (step.check?.held === false) marks.push({ tone: 'bad', symbol: 'bad', title: 'This check failed' });
  if (step.check?.held) marks.push({ tone: 'good', symbol: 'good', title: 'This check held' });
  if (requests.some(isBlocked)) marks.push({ tone: 'bad', symbol: 'blocked', title: 'Something was blocked' });
  if (messages.some(isError)) marks.push({ tone: 'bad', symbol: 'error', title: 'A console error' });
  if (requests.some(({ failed }) => failed)) marks.push({ tone: 'warn', symbol: 'failed', title: 'A request failed' });
  if (hasWritten) marks.push({ tone: 'write', symbol: 'write', title: 'A write went through' });
  if (step.gap) marks.push({ tone: 'warn', symbol: 'caution', title: 'A gap in the record' });
  return marks;
}

/**
 * Returns the title and the full name of the test that a step belongs to, if any.
 * @param {Run} run
 * @param {Step} step
 */
function stepTestLabels(run, step) {
  const test = step.test === null ? undefined : run.tests[step.test];
  if (!test) return undefined;
  const attempt = test.attempt > 1 ? ` (attempt ${test.attempt})` : '';
  return { title: test.title, name: testName(test) + attempt };
}

/**
 * Describes the screenshots before and after a step. The first outlines the element that the step acted on.
 * @param {Step} step
 * @returns {Side[]}
 */
function stepSides(step) {
  const absent = missingShotReason(step);
  const [pageBefore, pageAfter] = step.pages;
  const outlines = step.box && step.viewport ? [step.box] : [];
  return [
    { label: 'Before', key: step.before_shot, absent, outlines, span: step.viewport, page: pageBefore },
    { label: 'After', key: step.after_shot, absent, page: pageAfter },
  ];
}

/**
 * Returns the message to show in place of a missing screenshot.
 * @param {Step} step
 */
function missingShotReason(step) {
  if (step.is_under_way) return 'Waiting: the step is still under way';
  return step.gap ? `Not captured: ${step.gap}` : 'Not captured';
}

/**
 * Makes the notes that appear above a step's screenshots.
 * @param {Step} step
 */
function stepNotes({ gap, unsettled, answer, files = [], tab, hook, test, state_shots: stateShots }) {
  return [
    hook && h('p', 'note', `Shared between tests: ${hook}`),
    tab > 1 && test === null && h('p', 'note', `In tab ${tab}`),
    gap && h('p', 'note warn', icon('caution'), `A gap in the record: ${gap}`),
    unsettled && h('p', 'note warn', icon('caution'), `Captured before the page had settled: ${unsettled}`),
    answer && h('pre', { className: 'answer', tabIndex: 0 }, answer),
    ...files.map(patchView),
    stateShots.length > 0 && earlierStatesView(stateShots),
  ];
}

/**
 * Shows the states in which the page settled between a step's two screenshots, such as one with a toast.
 * @param {string[]} keys the keys of their screenshots
 */
function earlierStatesView(keys) {
  const pictures = keys.map((key, index) =>
    asyncContent(loadScreenshot(key).then((image) => Object.assign(image, { alt: `State ${index + 1}` }))),
  );
  return h('div', 'earlier-states', h('p', 'note', 'On the way, the page showed:'), h('div', 'pictures', pictures));
}

/**
 * Shows how a step changed the DOM.
 * @param {Step} step
 */
function stepChangesView(step) {
  if (step.changes) return asyncContent(loadJson(step.changes).then(changesView));
  const hasBothCaptures = step.before_shot && step.after_shot;
  return mutedText(hasBothCaptures ? 'The DOM did not change.' : 'There is nothing to compare.');
}

/**
 * Shows a step's requests, console messages and output.
 * @param {Run} run
 * @param {StepLogs} stepLogs
 */
function stepLogPanes(run, { requests, messages, output }) {
  const notableFirst = requests.toSorted((a, b) => Number(isNotableRequest(b)) - Number(isNotableRequest(a)));
  const requestList = requests.length ? pagedList(notableFirst, 6, (row) => requestRow(run, row)) : mutedText('None.');
  const messageList = messages.length ? pagedList(messages, 5, messageRow) : mutedText('Nothing.');
  const printed = output.map(({ text }) => text).join('\n');
  return h(
    'div',
    '',
    pane('Requests', requests.length, requestList),
    pane('Console', messages.length, messageList),
    printed && pane('Output', null, scrollable(printed)),
  );
}

/**
 * Says whether a reviewer should see a request before the others.
 * @param {Row} row
 */
function isNotableRequest(row) {
  return isBlocked(row) || isWrite(row) || !!row.failed;
}
