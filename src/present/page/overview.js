// The top of the report: the run's verdict, and its findings, such as blocked requests and console errors.
/** @import { Child } from './dom.js' */
/** @import { Cause, Manifest, Remark, Repeated, JournalEntry, Run } from './types.js' */
import { openMessage } from './console.js';
import { openDialog } from './dialog.js';
import { address, definitionList, formatNumber, h, icon, formatDuration, scrollable, pagedList } from './dom.js';
import { openRequest, rowOf, senderMark } from './requests.js';
import { shownNumber } from './step-numbers.js';
import { lastAttempts } from './tests.js';

/** The command under the verdict is cut to this many characters. */
const MAX_COMMAND_TEXT = 400;
/** The first line of a console error, a gap or a warning is cut to this many characters. */
const MAX_REMARK_LINE = 500;

/**
 * The findings of one kind, under a heading.
 * @typedef {object} Group
 * @property {string} tone the class that colours it
 * @property {string} symbol the name of its icon
 * @property {string} title
 * @property {string} [none] the text to show if the group is empty; without it, an empty group is left out
 * @property {number} count
 * @property {Node} list
 */

/**
 * Shows a run's verdict and its findings.
 * @param {Run} run
 */
export function runOverview(run) {
  const { manifest, overview } = run;
  // This is NaN until the run has ended.
  const elapsed = Date.parse(manifest.ended ?? '') - Date.parse(manifest.started);
  /** @type {[string, Child][]} */
  const figures = run.tests.length ? suiteFigures(run) : [countFigure(overview.steps, 'step'), countFigure(overview.requests, 'request')];
  if (elapsed >= 0) figures.push(['duration', formatDuration(elapsed)]);
  const isTicked = overview.tone !== 'bad';
  return [verdictView(overview, runContext(manifest), figures), groupsView(runFindingGroups(run), isTicked)];
}

/**
 * Counts a suite's tests by their outcomes, and its writes and blocks.
 * @param {Run} run
 * @returns {[string, string][]}
 */
export function suiteFigures(run) {
  const { flaky, causes, writes, blocks } = run.overview;
  const outcomes = Map.groupBy(lastAttempts(run), ({ outcome }) => outcome);
  const skipped = outcomes.get('skipped')?.length;
  return [
    ['passed', formatNumber((outcomes.get('passed')?.length ?? 0) - flaky.length)],
    ['failed', formatNumber(causes.filter(({ test }) => test).length)],
    ['flaky', formatNumber(flaky.length)],
    ['skipped', skipped ? formatNumber(skipped) : ''],
    countFigure(writes, 'write'),
    ['blocked', formatNumber(blocks)],
  ];
}

/**
 * Shows a verdict as a banner.
 * @param {{ tone: string, headline: string, detail: string }} verdict
 * @param {Child} context a line that identifies the run or runs
 * @param {[string, Child][]} figures the name and value of each statistic; those with no value are left out
 */
export function verdictView({ tone, headline, detail }, context, figures) {
  // Only a plain first word is capitalised, so that a path or an address stays as it is.
  const sentence = detail.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
  const figureViews = figures.map(([name, value]) => value && h('div', '', h('b', '', value), name));
  return h(
    'div',
    `verdict ${tone}`,
    h('span', 'emblem', icon(tone)),
    h('div', 'words', h('h1', '', headline), h('p', 'detail', sentence), context),
    h('div', 'figures', figureViews),
  );
}

/**
 * Shows the groups that have findings, and then one line for those that are empty.
 * @param {Group[]} groups
 * @param {boolean} isTicked whether each empty group gets a tick
 */
export function groupsView(groups, isTicked = true) {
  const filledViews = groups.filter(({ count }) => count).map(findingGroupView);
  const empty = groups.filter(({ count, none }) => !count && none);
  const emptyViews = empty.map(({ none }) => h('span', '', isTicked && icon('good'), none));
  return h('div', 'card findings', filledViews, empty.length > 0 && h('p', 'clear', emptyViews));
}

/**
 * Shows one finding, with how often it occurred and a link to its step.
 * @param {Child | Child[]} what its title, which is a button
 * @param {Child | Child[]} why the line under the title
 * @param {Partial<Repeated>} where
 * @param {() => void} onclick
 */
export function findingView(what, why, { count = 1, step }, onclick) {
  return h(
    'div',
    'finding',
    h('div', '', h('button', { className: 'what', onclick }, what), why && h('p', 'why', why)),
    count > 1 && h('span', 'pill', `${formatNumber(count)}×`),
    step && h('a', { className: 'jump', href: `#step-${step}` }, `Step ${shownNumber(step)}`, icon('next')),
  );
}

/**
 * Makes the `count` and `list` of a group. An item that has a count of its own is counted that many times.
 * @template {object} T
 * @param {(T & { count?: number })[]} items
 * @param {(item: T) => Node} render
 */
export function listing(items, render) {
  const total = items.reduce((sum, { count = 1 }) => sum + count, 0);
  return { count: total, list: pagedList(items, 4, render) };
}

/**
 * Shows the run's metadata and its settings.
 * @param {Run} run
 */
export function runDetails({ manifest, overview }) {
  const exitStatus = manifest.exit_code === null ? '' : `, exit status ${manifest.exit_code}`;
  const runFacts = definitionList([
    ['Id', manifest.id],
    ['Command', manifest.command.join(' ') || null],
    ['Status', manifest.status + exitStatus],
    ['Started', manifest.started],
    ['Commit', manifest.git_commit],
    ['Browser', manifest.versions.browser],
    ['webwitness', manifest.versions.webwitness],
    ['Freeze', freezeText(manifest.freeze)],
    ['The command reached', overview.reached.join('\n') || null],
    ['Digest', overview.digest ?? 'not sealed'],
  ]);
  const settings = Object.entries(manifest.settings ?? {}).filter(([, value]) => isSettingInForce(value));
  const settingFacts = definitionList(settings.map(([name, value]) => [name, settingText(value)]));
  return h('div', 'card details', h('div', '', h('h3', '', 'Run'), runFacts), h('div', '', h('h3', '', 'Settings in force'), settingFacts));
}

/**
 * Makes the name and value of a figure that counts something.
 * @param {number} count
 * @param {string} noun in the singular
 * @returns {[string, string]}
 */
function countFigure(count, noun) {
  return [count === 1 ? noun : `${noun}s`, formatNumber(count)];
}

/**
 * Shows a run's command, start time and commit on one line.
 * @param {Manifest} manifest
 */
function runContext({ command, started, git_commit }) {
  return h(
    'p',
    'context',
    command.length > 0 && h('code', '', command.join(' ').slice(0, MAX_COMMAND_TEXT)),
    h('span', '', started.replace(/T(\d\d:\d\d).*/, ' $1 UTC')),
    git_commit && h('span', '', `commit ${git_commit.slice(0, 8)}`),
  );
}

/**
 * Shows a group's heading and its findings.
 * @param {Group} group
 */
function findingGroupView({ tone, symbol, title, count, list }) {
  const heading = h('h2', '', icon(symbol), title, h('span', 'count', formatNumber(count)));
  return h('div', `group ${tone}`, heading, list);
}

/**
 * Sorts a run's findings into groups, in the order in which they are shown.
 * @param {Run} run
 * @returns {Group[]}
 */
function runFindingGroups(run) {
  const { overview, manifest } = run;
  const failedTests = overview.causes.filter(({ test }) => test);
  const lastLines = overview.causes.filter(({ test }) => !test);
  const warnings = manifest.warnings.map((text) => ({ text, count: 1, step: null }));
  return [
    { tone: 'bad', symbol: 'bad', title: 'Failed tests', ...listing(failedTests, (cause) => runFailureFinding(run, cause)) },
    { tone: 'warn', symbol: 'caution', title: 'Flaky tests', ...listing(overview.flaky, (cause) => runFailureFinding(run, cause)) },
    { tone: 'bad', symbol: 'bad', title: 'Failed checks', ...listing(overview.failed_checks, (check) => runRemarkFinding(run, check)) },
    { tone: 'bad', symbol: 'bad', title: "The command's last lines", ...listing(lastLines, (cause) => runFailureFinding(run, cause)) },
    {
      tone: 'write',
      symbol: 'write',
      title: 'Writes let through',
      none: 'No writes went through',
      ...listing(overview.permitted, (write) => runRequestFinding(run, write, permittedWriteExplanation(write))),
    },
    {
      tone: 'bad',
      symbol: 'blocked',
      title: 'Blocked',
      none: 'Nothing blocked',
      ...listing(overview.blocked, (blocked) => runRequestFinding(run, blocked, [`Never sent: ${blocked.reason}`])),
    },
    {
      tone: 'warn',
      symbol: 'caution',
      title: 'Simulated, and not sent',
      ...listing(overview.simulated, (simulated) => runRequestFinding(run, simulated, [simulated.outcome])),
    },
    {
      tone: 'bad',
      symbol: 'error',
      title: 'Console errors',
      none: 'No console errors',
      ...listing(overview.console_errors, (error) => runRemarkFinding(run, error)),
    },
    {
      tone: 'warn',
      symbol: 'failed',
      title: 'Failed requests',
      none: 'No failed requests',
      ...listing(overview.failed_requests, (failed) => runRequestFinding(run, failed, [failed.reason])),
    },
    {
      tone: 'warn',
      symbol: 'caution',
      title: 'Gaps in the record',
      // An incomplete run may have gaps that were never written down.
      none: manifest.status === 'incomplete' ? undefined : 'No gaps in the record',
      ...listing(overview.gaps, (gap) => runRemarkFinding(run, gap)),
    },
    { tone: 'warn', symbol: 'caution', title: 'Warnings', ...listing(warnings, (warning) => runRemarkFinding(run, warning)) },
  ];
}

/**
 * Shows a failed test, or the last lines of a failed command. Only the first failed test has its whole error quoted.
 * @param {Run} run
 * @param {Cause} cause
 */
function runFailureFinding(run, cause) {
  const { test, headline, text, place } = cause;
  const isFirst = cause === run.overview.causes[0];
  const saysMoreThanHeadline = text.trim() !== headline.trim();
  const isQuoted = !test || (isFirst && saysMoreThanHeadline);
  const open = () => openDialog('drawer', test ?? 'The last lines', h('pre', '', text));
  const view = findingView(test ?? headline, [!isQuoted && headline, place && h('code', 'quoted', place)], cause, open);
  if (isQuoted) view.firstElementChild?.append(scrollable(text));
  return view;
}

/**
 * Shows a finding about a request. A click opens the request.
 * @param {Run} run
 * @param {Repeated & Pick<JournalEntry, 'method' | 'url' | 'line'> & Partial<JournalEntry>} request
 * @param {Child[]} explanation
 */
function runRequestFinding(run, request, explanation) {
  const { method, url, operation, sent } = request;
  const what = [h('span', 'method', method), address(url), operation && h('span', 'operation', operation)];
  const why = [senderMark(request), ...explanation, sent && h('code', 'sent', sent)];
  return findingView(what, why, request, () => openRequest(run, rowOf(run, request)));
}

/**
 * Says how a write that was let through ended, and what permitted it.
 * @param {JournalEntry} write
 */
function permittedWriteExplanation(write) {
  return [
    write.outcome && h('span', `pill ${write.failed ? 'bad' : ''}`, write.failed && 'Failed: ', write.outcome),
    write.flagged && h('span', 'pill warn', 'unguarded'),
    write.decision === 'allowed' && 'Allowed by ',
    h('b', '', write.permission ?? write.reason),
  ];
}

/**
 * Shows the first line of a console error, a gap or a warning. A click opens the console message with the same text if
 * there is one, and otherwise the full text.
 * @param {Run} run
 * @param {Remark} remark
 */
function runRemarkFinding(run, remark) {
  const firstLine = remark.text.slice(0, MAX_REMARK_LINE).split('\n')[0];
  return findingView(firstLine, null, remark, () => {
    const message = run.messages.find(({ text }) => text === remark.text);
    if (message) openMessage(message);
    else openDialog('drawer', 'Note', h('pre', '', remark.text));
  });
}

/**
 * Describes how a run's clock, random numbers and timers were frozen.
 * @param {Manifest['freeze']} freeze
 */
function freezeText(freeze) {
  if (!freeze) return 'none';
  const clock = freeze.clock === null ? 'real clock' : `clock from ${new Date(freeze.clock).toJSON()}`;
  const timers = freeze.stepped_timers ? ', stepped timers' : '';
  return `${clock}, seed ${freeze.seed}${timers}`;
}

/**
 * Says whether a setting is neither off nor empty.
 * @param {unknown} value
 */
function isSettingInForce(value) {
  if (value === null || value === false) return false;
  const text = settingText(value);
  return text !== '' && text !== '{}';
}

/**
 * Writes a setting's value, with each item of a list on a line of its own.
 * @param {unknown} value
 * @returns {string}
 */
function settingText(value) {
  if (Array.isArray(value)) return value.map(settingText).join('\n');
  if (value && typeof value === 'object') return JSON.stringify(value);
  return String(value);
}
