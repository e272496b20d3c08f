// The entry point of the diff report, which compares an earlier run, A, with a later one, B. It shows what changed,
// then the two runs' steps side by side, then each run on its own.
/** @import { Frame } from './film.js' */
/** @import { Group } from './overview.js' */
/** @import { Box, Card, ConsoleChange, Diff, RequestChange, RequestSide, Run, StepPair } from './types.js' */
import { cardsView } from './cards.js';
import { changesView, changeView, layoutChangeView, valueDiffView } from './changes.js';
import { differenceGroups, noteView } from './differences.js';
import { openDialog } from './dialog.js';
import { address, counted, fill, h, mutedText, pagedList, switcher } from './dom.js';
import { filmSection, pane } from './film.js';
import { logSections, mount, readModel } from './layout.js';
import { explainLeftOut } from './left-out.js';
import { findingView, groupsView, listing, runOverview, suiteFigures, verdictView } from './overview.js';
import { patchView } from './patch.js';
import { proofSection } from './proof.js';
import { joinJournal, openRequest } from './requests.js';
import { numberWithinTests } from './step-numbers.js';
import { testName } from './tests.js';

/** At most this many changed elements are outlined on a screenshot. */
const MAX_OUTLINED = 40;
/** How many CSS pixels an outline stays inside the screenshot's edge. */
const OUTLINE_INSET = 6;
/** The first line of a console error is cut to this many characters. */
const MAX_ERROR_LINE = 500;
/** @type {Record<string, { tone: string, headline: string }>} */
const VERDICTS = {
  same: { tone: 'good', headline: 'Same' },
  different: { tone: 'changed', headline: 'Changed' },
  inconclusive: { tone: 'warn', headline: 'Inconclusive' },
  accepted: { tone: 'good', headline: 'Accepted' },
  unstable: { tone: 'warn', headline: 'Unstable' },
};

/** @type {Diff} */
const diff = readModel();
/** Whether this compares the page before and after one step of a single run. */
const isOneStep = diff.runs.length === 1 && diff.steps.length === 1;
const sideNames = isOneStep ? ['Before', 'After'] : [`A · ${diff.a.id}`, `B · ${diff.b.id}`];
const requestsByStep = Map.groupBy(diff.requests, stepNameOf);
const errorsByStep = Map.groupBy(diff.console_errors, errorStep);

numberWithinTests(diff.steps.map((pair) => ({ name: stepNameOf(pair), test: pair.test })));

const film = filmSection(() => explainLeftOut(diff.b.id));
const logs = logSections();
const chosenRun = h('div');
const runChoice = switcher(diff.runs.length > 1 ? sideNames : [diff.b.id], (index) => {
  fill(chosenRun, runOverview(diff.runs[index]));
  logs.update(diff.runs[index]);
});
mount(`${diff.a.id} → ${diff.b.id}`, [
  ...(diff.proof ? [proofSection(diff.proof)] : []),
  h(
    'section',
    { id: 'summary' },
    diffVerdict(),
    diff.cards.length > 0 && cardsView(diff, { onchoice: showFrames, openRequest: openRequestOfCard }),
    groupsView([...differenceGroups(diff), ...remarkGroups(), codeGroup()]),
  ),
  film.element,
  h('section', { id: 'runs' }, h('header', '', h('h2', '', 'Each run'), runChoice.element), chosenRun),
  ...logs.sections,
]);
if (diff.runs.length > 1) nameStepsAsFirstRun(diff.runs[0]);
diff.runs.forEach(joinJournal);
runChoice.choose(diff.runs.length - 1);
showFrames();

/**
 * Fills the filmstrip.
 * @param {Card} [chosen] the change to outline, in place of all of them
 */
function showFrames(chosen) {
  film.update(diff.steps.map((pair, index) => pairFrame(pair, index, chosen)));
}

/** @param {Card} card */
function openRequestOfCard({ request, places }) {
  const alike = diff.requests.filter(
    ({ method, url, test }) => method === request?.[0] && url === request[1] && (test ?? null) === places[0].test,
  );
  const step = places[0].pair === null ? null : stepNameOf(diff.steps[places[0].pair]);
  const change = alike.find((change) => stepNameOf(change) === step) ?? alike[0];
  if (change) openChangedRequest(change);
  else explainLeftOut(diff.b.id);
}

/**
 * Renames run A's steps from 3 to `A3`, because plain numbers refer to run B.
 * @param {Run} run
 */
function nameStepsAsFirstRun({ requests, journal, messages, output, overview }) {
  const { flaky, failed_checks, blocked, permitted, simulated, failed_requests, console_errors, gaps, causes } = overview;
  const inOverview = [flaky, failed_checks, blocked, permitted, simulated, failed_requests, console_errors, gaps, causes].flat();
  const items = [requests, journal, messages, output, inOverview].flat();
  for (const item of items) {
    if (item.step) item.step = `A${item.step}`;
  }
}

/** @param {StepPair} pair */
function testOf({ test }) {
  return test === undefined ? undefined : diff.tests[test];
}

/**
 * Returns the step that a pair of steps or requests belongs to: B's number, or a name such as `A3` if only A has it.
 * @param {{ a: { step: number | null } | null, b: { step: number | null } | null }} pair
 */
function stepNameOf({ a, b }) {
  if (b) return b.step;
  return a?.step ? `A${a.step}` : null;
}

/** @param {ConsoleChange} error */
function errorStep({ state, step }) {
  return state === 'removed' && step ? `A${step}` : step;
}

function diffVerdict() {
  const noise = Object.entries(diff.normalised)
    .map(([kind, count]) => counted(count, kind))
    .join(', ');
  const context = h(
    'p',
    'context',
    !isOneStep && sideNames.map((name) => h('code', '', name)),
    diff.baseline && h('span', '', `The baseline is ${diff.baseline}`),
    diff.code_summary && h('span', 'code-summary', `Code: ${diff.code_summary}`),
    noise && h('span', '', `Passed over as noise: ${noise}`),
  );
  const differing = diff.steps.filter(({ state }) => state !== 'same').length;
  const run = diff.runs[diff.runs.length - 1];
  /** @type {[string, string][]} */
  const stepFigures = [['steps differ', `${differing} of ${diff.steps.length}`]];
  return verdictView({ ...VERDICTS[diff.verdict], detail: diff.headline }, context, run.tests.length ? suiteFigures(run) : stepFigures);
}

/**
 * Builds the groups for gaps, warnings, notes, and accepted changes that no longer apply.
 * @returns {Group[]}
 */
function remarkGroups() {
  const remarks = { 'Not compared': diff.gaps, Warnings: diff.warnings, Notes: diff.notes, 'No longer needed': diff.stale };
  return Object.entries(remarks).map(([title, texts]) => {
    const items = texts.map((text) => ({ text }));
    return { tone: 'warn', symbol: 'caution', title, ...listing(items, ({ text }) => noteView(text)) };
  });
}

/**
 * Builds the group of the files that differ. A proof has them already.
 * @returns {Group}
 */
function codeGroup() {
  return { tone: '', symbol: 'changed', title: 'Code', ...listing(diff.proof ? [] : diff.code_files, patchView) };
}

/**
 * Summarises the changed pixels, as in `313 pixels in 1 region, in dd#total`.
 * @param {StepPair} pair
 */
function pixelText({ pixels }) {
  if (!pixels) return null;
  const words = `${counted(pixels.changed, 'pixel')} in ${counted(pixels.regions.length, 'region')}`;
  return pixels.elements.length ? `${words}, in ${pixels.elements.join(', ')}` : words;
}

/** How a request went in one run, such as `200` or `blocked 403, simulated`. @param {RequestSide} side */
function outcomeText({ decision, status, remark }) {
  const outcome = decision === 'allowed' ? `${status ?? 'no reply'}` : `${decision} ${status ?? ''}`.trim();
  return remark ? `${outcome}, ${remark}` : outcome;
}

/** The parts of an exchange that have changes, each with its name. @param {RequestChange} change */
function changedParts({ request_body, headers, response_body }) {
  const parts = [
    { name: 'Request body', body: request_body },
    { name: 'Headers', body: headers },
    { name: 'Response body', body: response_body },
  ];
  return parts.filter(({ body }) => body.changes.length);
}

/** What differs about a request, such as `200 → 500, response body: 2 changes`. @param {RequestChange} change */
function requestText(change) {
  const { state, a, b } = change;
  const [first, second] = [a, b].filter((side) => side !== null).map(outcomeText);
  const clauses = [];
  if (!a || !b) clauses.push(`${state}: ${first}`);
  else if (first !== second) clauses.push(`${first} → ${second}`);
  for (const { name, body } of changedParts(change)) {
    clauses.push(`${name.toLowerCase()}: ${counted(body.changes.length + body.omitted, 'change')}`);
  }
  return clauses.join(', ') || state;
}

/** @param {RequestChange} change */
function requestFinding(change) {
  const { method, url, operation, count } = change;
  const firstChange = changedParts(change)[0]?.body.changes[0];
  const sample = firstChange && h('code', 'sample', `${firstChange.path} `, valueDiffView(firstChange));
  const title = [h('span', 'method', method), address(url), operation && h('span', 'operation', operation)];
  return findingView(title, [requestText(change), sample], { count, step: stepNameOf(change) }, () => openChangedRequest(change));
}

/**
 * Opens the changes to a request's bodies and headers, or the request itself if it has none.
 * @param {RequestChange} change
 */
function openChangedRequest(change) {
  const { method, url } = change;
  const parts = changedParts(change);
  const run = diff.runs.at(change.b ? -1 : 0);
  const began = diff.request_times[diff.requests.indexOf(change)];
  const rows = run?.requests.filter((row) => row.t === began && row.method === method) ?? [];
  // Run A's URL may differ from the change's, if `--origin` mapped one origin to another.
  const row = rows.find((row) => row.url === url) ?? rows[0];
  if (run && row && !parts.length) return openRequest(run, row);
  const title = h('span', '', h('span', 'method', method), requestText(change));
  const cards = parts.map(({ name, body }) => h('div', 'card', pane(name, null, changesView(body))));
  openDialog('drawer', title, h('p', 'code url', url), cards);
}

/** @param {ConsoleChange} error */
function errorFinding(error) {
  const line = h(error.state === 'added' ? 'span' : 'del', '', error.text.slice(0, MAX_ERROR_LINE).split('\n')[0]);
  return findingView(line, null, { step: errorStep(error) }, () =>
    openDialog('drawer', `Console error, ${error.state}`, h('pre', '', error.text)),
  );
}

/**
 * Chooses the rectangles to outline: the changed elements or, if there are none, the regions of changed pixels. Boxes
 * are clamped to the viewport, so an off-screen element becomes a bar at the nearest edge.
 * @param {StepPair} pair
 * @param {Box[]} [chosenBoxes] the boxes of the one change to outline
 */
function outlinesOf({ b, dom, layout, pixels }, chosenBoxes) {
  const span = b?.viewport;
  const boxes = chosenBoxes ?? [...layout.changes, ...dom.changes].flatMap(({ box }) => box ?? []);
  if (chosenBoxes && (!span || !boxes.length)) return { outlines: boxes };
  if (!span || !boxes.length) return { outlines: pixels && !pixels.excused ? pixels.regions : [] };
  /** @param {number} edge @param {number} room */
  const clampToScreen = (edge, room) => Math.min(Math.max(edge, OUTLINE_INSET), room - OUTLINE_INSET);
  const distinct = new Map(boxes.map((box) => [JSON.stringify(box), box]));
  const outlines = [...distinct.values()].slice(0, MAX_OUTLINED).map((box) => {
    const x = clampToScreen(box.x, span.width);
    const y = clampToScreen(box.y, span.height);
    const right = clampToScreen(box.x + box.width, span.width);
    const bottom = clampToScreen(box.y + box.height, span.height);
    return { x, y, width: right - x, height: bottom - y };
  });
  return { outlines, span };
}

/**
 * Builds the filmstrip's frame for a pair of steps.
 * @param {StepPair} pair
 * @param {number} index
 * @param {Card} [chosen]
 * @returns {Frame}
 */
function pairFrame(pair, index, chosen) {
  const { state, a, b, details, dom, layout, persisting, pixels } = pair;
  const number = stepNameOf(pair) ?? 0;
  const alias = a ? `A${a.step}` : undefined;
  const names = [...new Set([number, alias ?? number])];
  const requests = names.flatMap((name) => requestsByStep.get(name) ?? []);
  const errors = names.flatMap((name) => errorsByStep.get(name) ?? []);
  const { outlines, span } = outlinesOf(
    pair,
    chosen?.places.flatMap((place) => (place.pair === index ? place.boxes : [])),
  );
  const test = testOf(pair);
  return {
    test: test && { title: test.title, name: testName(test) },
    number,
    alias,
    version: chosen?.ids[0],
    label: (b ?? a)?.label ?? '',
    url: (b ?? a)?.url ?? '',
    marks: [
      state !== 'same' && { tone: 'changed', symbol: 'changed', title: `This step was ${state}` },
      requests.length > 0 && { tone: 'changed', symbol: 'failed', title: 'Its requests changed' },
      errors.some((error) => error.state === 'added') && { tone: 'bad', symbol: 'error', title: 'A new console error' },
    ].filter((mark) => !!mark),
    sides: [a, b].map((side, which) => ({
      label: which === 0 && test?.a ? `A · ${test.a.run}` : sideNames[which],
      key: diff.shots[index][which],
      absent: side ? 'Not captured' : 'This run has no such step',
      outlines,
      span,
    })),
    notes: () => [
      !test && a && b && a.step !== b.step && h('p', 'note', `Paired with step ${a.step} of A`),
      ...[a, b].map(
        (side, which) => side?.unsettled && h('p', 'note warn', `${'AB'[which]} was captured while it waited for ${side.unsettled}`),
      ),
      [...layout.changes, ...dom.changes].some((change) => change.off_screen) &&
        h('p', 'note', 'A bar at the edge points to a change that is off screen'),
      pixels?.excused && h('p', 'note', `${pixelText(pair)} differ only where noise was passed over`),
    ],
    panes: () => [
      pane(
        'Page changes',
        details.length + dom.changes.length + dom.omitted + layout.changes.length + layout.omitted,
        details.map(changeView),
        layout.changes.length > 0 && pagedList(layout.changes, 5, layoutChangeView),
        dom.changes.length ? changesView(dom) : mutedText(a && b ? 'Nothing new in the DOM.' : `This step was ${state}.`),
        persisting && mutedText(`Still showing: ${counted(persisting, 'change')} from earlier steps.`),
      ),
      h(
        'div',
        '',
        pane('Requests that changed', requests.length, requests.length ? pagedList(requests, 5, requestFinding) : mutedText('None.')),
        pane('Console errors that changed', errors.length, errors.length ? pagedList(errors, 5, errorFinding) : mutedText('None.')),
      ),
    ],
  };
}
