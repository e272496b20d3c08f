// Starts the report of two runs: what changed, the paired steps, then each run by itself.
/** @import { Frame } from './film.js' */
/** @import { Group } from './overview.js' */
/** @import { ConsoleChange, Diff, RequestChange, RequestSide, StepPair } from './types.js' */
import { causeOf, changesView, changeView, layoutChangeView, placeOf, subjectOf, wordsOf } from './changes.js';
import { differenceGroups, isLost } from './differences.js';
import { openDialog } from './dialog.js';
import { address, counted, fill, h, quiet, someOf, switcher } from './dom.js';
import { filmSection, pane } from './film.js';
import { logSections, mount, readModel } from './layout.js';
import { findingView, groupsView, listing, runOverview, verdictView } from './overview.js';
import { joinJournal, openRequest } from './requests.js';
import { testName } from './tests.js';

const MAX_OUTLINED = 40;

/** @type {Diff} */
const diff = readModel();
const isOneStep = diff.runs.length === 1 && diff.steps.length === 1;
const isToldByChange = diff.tests.length > 0 || diff.differences.some(({ judgement }) => judgement !== 'new');
const sideNames = isOneStep ? ['Before', 'After'] : [`A · ${diff.a.id}`, `B · ${diff.b.id}`];
const requestsByStep = Map.groupBy(diff.requests, nameOf);
const errorsByStep = Map.groupBy(diff.console_errors, errorStep);

const [film, logs, chosenRun] = [filmSection(), logSections(), h('div')];
const runChoice = switcher(diff.runs.length > 1 ? sideNames : [diff.b.id], (index) => {
  fill(chosenRun, runOverview(diff.runs[index]));
  logs.update(diff.runs[index]);
});
mount(`${diff.a.id} → ${diff.b.id}`, [
  h(
    'section',
    { id: 'summary' },
    diffVerdict(),
    groupsView([...(isToldByChange ? differenceGroups(diff) : changeGroups()), ...remarkGroups()]),
  ),
  film.element,
  h('section', { id: 'runs' }, h('header', '', h('h2', '', 'Each run'), runChoice.element), chosenRun),
  ...logs.sections,
]);
for (const { requests, journal, messages, output, overview } of diff.runs.slice(0, -1)) {
  const { blocked, permitted, failed_requests, console_errors, gaps, causes } = overview;
  for (const item of [requests, journal, messages, blocked, permitted, failed_requests, console_errors, gaps, causes, output].flat())
    item.step &&= `A${item.step}`;
}
diff.runs.forEach(joinJournal);
runChoice.choose(diff.runs.length - 1);
// The tests that are the same have no pictures here.
film.update(diff.steps.flatMap((pair, index) => (testOf(pair)?.state === 'same' ? [] : pairFrame(pair, index))));

/** @param {StepPair} pair */
function testOf({ test }) {
  return test === undefined ? undefined : diff.tests[test];
}

/** B's step, or else A's. @param {{ a: { step: number | null } | null, b: { step: number | null } | null }} pair */
function nameOf({ a, b }) {
  return b ? b.step : a?.step ? `A${a.step}` : null;
}

/** @param {ConsoleChange} error */
function errorStep({ state, step }) {
  return state === 'removed' && step ? `A${step}` : step;
}

function diffVerdict() {
  /** @type {Record<string, string[]>} */
  const verdicts = {
    same: ['good', 'Same'],
    different: ['changed', 'Changed'],
    inconclusive: ['warn', 'Inconclusive'],
    accepted: ['good', 'Accepted'],
    unstable: ['warn', 'Unstable'],
  };
  const [tone, headline] = verdicts[diff.verdict];
  const noise = Object.entries(diff.normalised)
    .map(([kind, count]) => counted(count, kind))
    .join(', ');
  const context = h(
    'p',
    'context',
    !isOneStep && sideNames.map((name) => h('code', '', name)),
    diff.baseline && h('span', '', `The baseline is ${diff.baseline}`),
    noise && h('span', '', `Passed over as noise: ${noise}`),
  );
  const differing = diff.steps.filter(({ state }) => state !== 'same').length;
  return verdictView({ tone, headline, detail: diff.headline.replace(`${headline}: `, '') }, context, [
    ['steps differ', `${differing} of ${diff.steps.length}`],
  ]);
}

/** @returns {Group[]} */
function changeGroups() {
  /** @param {StepPair} pair */
  const goTo = (pair) => () => {
    location.hash = `step-${nameOf(pair)}`;
  };
  const changes = diff.steps.flatMap((pair) => [...pair.details, ...pair.dom.changes].map((change) => ({ pair, change })));
  const restyled = diff.steps.flatMap((pair) => pair.layout.changes.map((change) => ({ pair, change })));
  const isGrave = (/** @type {typeof restyled[0]} */ { change }) => isLost(change);
  /** @param {typeof restyled[0]} found */
  const layoutFinding = ({ pair, change }) => findingView(causeOf(change), subjectOf(change), { step: nameOf(pair) }, goTo(pair));
  const unpaired = diff.steps.filter(({ a, b }) => !a || !b);
  const repainted = diff.steps.filter(({ pixels }) => pixels && !pixels.excused);
  return [
    { tone: 'bad', symbol: 'eye', title: 'Lost to the user', ...listing(restyled.filter(isGrave), layoutFinding) },
    {
      tone: 'changed',
      symbol: 'changed',
      title: 'Page changes',
      none: 'No DOM change',
      ...listing(changes, ({ pair, change }) => findingView(wordsOf(change), placeOf(change), { step: nameOf(pair) }, goTo(pair))),
    },
    {
      tone: 'changed',
      symbol: 'eye',
      title: 'Style and layout',
      ...listing(
        restyled.filter((found) => !isGrave(found)),
        layoutFinding,
      ),
    },
    {
      tone: 'changed',
      symbol: 'play',
      title: 'Steps',
      none: 'The same steps',
      ...listing(unpaired, (pair) =>
        findingView(h(pair.b ? 'ins' : 'del', '', (pair.b ?? pair.a)?.label), pair.state, { step: nameOf(pair) }, goTo(pair)),
      ),
    },
    {
      tone: 'changed',
      symbol: 'eye',
      title: 'Screenshots',
      none: 'No pixel change',
      ...listing(repainted, (pair) => findingView(pair.b?.label, pixelWords(pair), { step: nameOf(pair) }, goTo(pair))),
    },
    { tone: 'changed', symbol: 'failed', title: 'Requests', none: 'The same requests', ...listing(diff.requests, requestFinding) },
    {
      tone: 'bad',
      symbol: 'error',
      title: 'New console errors',
      none: 'No new console errors',
      ...listing(
        diff.console_errors.filter(({ state }) => state === 'added'),
        errorFinding,
      ),
    },
    {
      tone: 'good',
      symbol: 'good',
      title: 'Console errors gone',
      ...listing(
        diff.console_errors.filter(({ state }) => state === 'removed'),
        errorFinding,
      ),
    },
  ];
}

/** @returns {Group[]} */
function remarkGroups() {
  const remarks = { 'Not compared': diff.gaps, Warnings: diff.warnings, Notes: diff.notes, 'No longer needed': diff.stale };
  const note = (/** @type {{ text: string }} */ { text }) =>
    findingView(text, null, {}, () => openDialog('drawer', 'Note', h('pre', '', text)));
  return Object.entries(remarks).map(([title, texts]) => ({
    tone: 'warn',
    symbol: 'caution',
    title,
    ...listing(
      texts.map((text) => ({ text })),
      note,
    ),
  }));
}

/** @param {StepPair} pair */
function pixelWords({ pixels }) {
  return (
    pixels &&
    `${counted(pixels.changed, 'pixel')} in ${counted(pixels.regions.length, 'region')}${pixels.elements.length ? `, in ${pixels.elements.join(', ')}` : ''}`
  );
}

/** @param {RequestChange} change */
function requestFinding(change) {
  const { state, method, url, operation, count, a, b, headers, request_body, response_body } = change;
  /** @param {RequestSide | null} side */
  const outcome = (side) =>
    side &&
    [side.decision === 'allowed' ? `${side.status ?? 'no reply'}` : `${side.decision} ${side.status ?? ''}`.trim(), side.remark]
      .filter(Boolean)
      .join(', ');
  const bodies = Object.entries({ 'Request body': request_body, Headers: headers, 'Response body': response_body }).filter(
    ([, body]) => body.changes.length,
  );
  const parts = [
    a && b ? outcome(a) !== outcome(b) && `${outcome(a)} → ${outcome(b)}` : `${state}: ${outcome(b ?? a)}`,
    ...bodies.map(([name, body]) => `${name.toLowerCase()}: ${counted(body.changes.length + body.omitted, 'change')}`),
  ];
  const why = parts.filter(Boolean).join(', ') || state;
  const first = bodies[0]?.[1].changes[0];
  const sample = first && h('code', 'sample', `${first.path} `, wordsOf(first));
  return findingView(
    [h('span', 'method', method), address(url), operation && h('span', 'operation', operation)],
    [why, sample],
    { count, step: nameOf(change) },
    () => {
      const [run, began] = [diff.runs.at(b ? -1 : 0), diff.request_times[diff.requests.indexOf(change)]];
      const rows = run?.requests.filter((row) => row.t === began && row.method === method) ?? [];
      const row = rows.find((row) => row.url === url) ?? rows[0];
      if (run && row && !bodies.length) return openRequest(run, row);
      openDialog(
        'drawer',
        h('span', '', h('span', 'method', method), why),
        h('p', 'code url', url),
        bodies.map(([name, body]) => h('div', 'card', pane(name, null, changesView(body)))),
      );
    },
  );
}

/** @param {ConsoleChange} error */
function errorFinding(error) {
  const line = h(error.state === 'added' ? 'span' : 'del', '', error.text.slice(0, 500).split('\n')[0]);
  return findingView(line, null, { step: errorStep(error) }, () =>
    openDialog('drawer', `Console error, ${error.state}`, h('pre', '', error.text)),
  );
}

/**
 * The changed elements, or else the changed pixels. An element that is off screen gets a bar on the edge towards it.
 * @param {StepPair} pair
 */
function outlinesOf({ b, dom, layout, pixels }) {
  const [span, boxes] = [b?.viewport, [...layout.changes, ...dom.changes].flatMap(({ box }) => box ?? [])];
  if (!span || !boxes.length) return { outlines: pixels && !pixels.excused ? pixels.regions : [] };
  /** @param {number} start @param {number} length @param {number} room */
  const within = (start, length, room) => {
    const [from, to] = [start, start + length].map((edge) => Math.min(Math.max(edge, 6), room - 6));
    return [from, to - from];
  };
  const distinct = new Map(boxes.map((box) => [JSON.stringify(box), box]));
  const outlines = [...distinct.values()].slice(0, MAX_OUTLINED).map((box) => {
    const [[x, width], [y, height]] = [within(box.x, box.width, span.width), within(box.y, box.height, span.height)];
    return { x, y, width, height };
  });
  return { outlines, span };
}

/** @param {StepPair} pair @param {number} index @returns {Frame} */
function pairFrame(pair, index) {
  const { state, a, b, details, dom, layout, persisting, pixels } = pair;
  const [number, alias] = [nameOf(pair) ?? 0, a ? `A${a.step}` : undefined];
  const names = [...new Set([number, alias ?? number])];
  const requests = names.flatMap((name) => requestsByStep.get(name) ?? []);
  const errors = names.flatMap((name) => errorsByStep.get(name) ?? []);
  const [{ outlines, span }, test] = [outlinesOf(pair), testOf(pair)];
  return {
    test: test && { title: test.title, name: testName(test) },
    number,
    alias,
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
      pixels?.excused && h('p', 'note', `${pixelWords(pair)} differ only where noise was passed over`),
    ],
    panes: () => [
      pane(
        'Page changes',
        details.length + dom.changes.length + dom.omitted + layout.changes.length + layout.omitted,
        details.map(changeView),
        layout.changes.length > 0 && someOf(layout.changes, 5, layoutChangeView),
        dom.changes.length ? changesView(dom) : quiet(a && b ? 'Nothing new in the DOM.' : `This step was ${state}.`),
        persisting && quiet(`Still showing: ${counted(persisting, 'change')} from earlier steps.`),
      ),
      h(
        'div',
        '',
        pane('Requests that changed', requests.length, requests.length ? someOf(requests, 5, requestFinding) : quiet('None.')),
        pane('Console errors that changed', errors.length, errors.length ? someOf(errors, 5, errorFinding) : quiet('None.')),
      ),
    ],
  };
}
