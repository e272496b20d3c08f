// The top of the page: the verdict, and what a reviewer must know before trusting it.
/** @import { Child } from './dom.js' */
/** @import { Cause, Remark, Repeated, JournalEntry, Run } from './types.js' */
import { openMessage } from './console.js';
import { openDialog } from './dialog.js';
import { address, facts, grouped, h, icon, lasting, scrollable, someOf } from './dom.js';
import { openRequest, rowOf } from './requests.js';
import { lastAttempts } from './tests.js';

/** @typedef {{ tone: string, symbol: string, title: string, none?: string, count: number, list: Node }} Group */

/**
 * @param {{ tone: string, headline: string, detail: string }} verdict
 * @param {Child} context @param {[string, Child][]} figures
 */
export function verdictView({ tone, headline, detail }, context, figures) {
  return h(
    'div',
    `verdict ${tone}`,
    h('span', 'emblem', icon(tone)),
    h(
      'div',
      'words',
      h('h1', '', headline),
      h(
        'p',
        'detail',
        detail.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1)),
      ),
      context,
    ),
    h(
      'div',
      'figures',
      figures.map(([name, value]) => value && h('div', '', h('b', '', value), name)),
    ),
  );
}

/** @param {Run} run */
export function runOverview(run) {
  const { manifest, overview } = run;
  const elapsed = Date.parse(manifest.ended ?? '') - Date.parse(manifest.started);
  /** @param {number} count @param {string} noun @returns {[string, string]} */
  const figure = (count, noun) => [count === 1 ? noun : `${noun}s`, grouped(count)];
  return [
    verdictView(overview, runContext(run), [
      ...(run.tests.length ? [figure(lastAttempts(run).length, 'test')] : []),
      figure(overview.steps, 'step'),
      figure(overview.requests, 'request'),
      ['duration', elapsed >= 0 && lasting(elapsed)],
    ]),
    groupsView(findingGroups(run), overview.tone !== 'bad'),
  ];
}

/** @param {Run} run */
export function runContext({ manifest }) {
  return h(
    'p',
    'context',
    manifest.command.length && h('code', '', manifest.command.join(' ').slice(0, 400)),
    h('span', '', manifest.started.replace(/T(\d\d:\d\d).*/, ' $1 UTC')),
    manifest.git_commit && h('span', '', `commit ${manifest.git_commit.slice(0, 8)}`),
  );
}

/** The groups that hold something, then a line for those that are clear. @param {Group[]} groups */
export function groupsView(groups, isTicked = true) {
  const clear = groups.filter((group) => !group.count && group.none);
  return h(
    'div',
    'card findings',
    groups.map(
      ({ tone, symbol, title, count, list }) =>
        count && h('div', `group ${tone}`, h('h2', '', icon(symbol), title, h('span', 'count', grouped(count))), list),
    ),
    clear.length &&
      h(
        'p',
        'clear',
        clear.map(({ none }) => h('span', '', isTicked && icon('good'), none)),
      ),
  );
}

/** @param {Child | Child[]} what @param {Child | Child[]} why @param {Partial<Repeated>} where @param {() => void} onclick */
export function findingView(what, why, { count = 1, step }, onclick) {
  return h(
    'div',
    'finding',
    h('div', '', h('button', { className: 'what', onclick }, what), why && h('p', 'why', why)),
    count > 1 && h('span', 'pill', `${grouped(count)}×`),
    step && h('a', { className: 'jump', href: `#step-${step}` }, `Step ${step}`, icon('next')),
  );
}

/** @template {object} T @param {(T & { count?: number })[]} items @param {(item: T) => Node} render */
export const listing = (items, render) => ({ count: items.reduce((sum, { count = 1 }) => sum + count, 0), list: someOf(items, 4, render) });

/** @param {Run} run @returns {Group[]} */
export function findingGroups(run) {
  const { overview } = run;
  /** @param {Repeated & Pick<JournalEntry, 'method' | 'url' | 'line'> & Partial<JournalEntry>} item @param {Child[]} why */
  const request = (item, why) =>
    findingView(
      [h('span', 'method', item.method), address(item.url), item.operation && h('span', 'operation', item.operation)],
      [...why, item.sent && h('code', 'sent', item.sent)],
      item,
      () => openRequest(run, rowOf(run, item)),
    );
  /** @param {Remark} item */
  const remark = (item) =>
    findingView(item.text.slice(0, 500).split('\n')[0], null, item, () => {
      const message = run.messages.find(({ text }) => text === item.text);
      if (message) openMessage(message);
      else openDialog('drawer', 'Note', h('pre', '', item.text));
    });
  /** @param {Cause} cause */
  const failure = (cause) => {
    const { test, headline, text } = cause;
    const isQuoted = !test || (cause === overview.causes[0] && text.trim() !== headline.trim());
    const view = findingView(test ?? headline, test && !isQuoted && headline, cause, () =>
      openDialog('drawer', test ?? 'The last lines', h('pre', '', text)),
    );
    if (isQuoted) view.firstElementChild?.append(scrollable(text));
    return view;
  };
  const [tests, lastLines] = [true, false].map((isTest) => overview.causes.filter(({ test }) => !!test === isTest));
  return [
    { tone: 'bad', symbol: 'bad', title: 'Failed tests', ...listing(tests, failure) },
    { tone: 'bad', symbol: 'bad', title: "The command's last lines", ...listing(lastLines, failure) },
    {
      tone: 'write',
      symbol: 'write',
      title: 'Writes let through',
      none: 'No writes went through',
      ...listing(
        overview.permitted.toSorted((a, b) => Number(b.failed) - Number(a.failed)),
        (write) =>
          request(write, [
            write.outcome && h('span', `pill ${write.failed ? 'bad' : ''}`, write.failed && 'Failed: ', write.outcome),
            write.flagged && h('span', 'pill warn', 'unguarded'),
            write.decision === 'allowed' && 'Allowed by ',
            h('b', '', write.permission ?? write.reason),
          ]),
      ),
    },
    {
      tone: 'bad',
      symbol: 'blocked',
      title: 'Blocked',
      none: 'Nothing blocked',
      ...listing(overview.blocked, (blocked) => request(blocked, [`Never sent: ${blocked.reason}`])),
    },
    { tone: 'bad', symbol: 'error', title: 'Console errors', none: 'No console errors', ...listing(overview.console_errors, remark) },
    {
      tone: 'warn',
      symbol: 'failed',
      title: 'Failed requests',
      none: 'No failed requests',
      ...listing(overview.failed_requests, (failed) => request(failed, [failed.reason])),
    },
    {
      tone: 'warn',
      symbol: 'caution',
      title: 'Gaps in the record',
      none: run.manifest.status === 'incomplete' ? undefined : 'No gaps in the record',
      ...listing(overview.gaps, remark),
    },
    {
      tone: 'warn',
      symbol: 'caution',
      title: 'Warnings',
      ...listing(
        run.manifest.warnings.map((text) => ({ text, count: 1, step: null })),
        remark,
      ),
    },
  ];
}

/** What ran, and under which settings. @param {Run} run */
export function runDetails({ manifest, overview }) {
  const { freeze, versions } = manifest;
  /** @param {unknown} value @returns {string} */
  const plain = (value) =>
    Array.isArray(value) ? value.map(plain).join('\n') : value && typeof value === 'object' ? JSON.stringify(value) : String(value);
  const settings = Object.entries(manifest.settings ?? {}).filter(
    ([, value]) => value !== null && value !== false && !['', '{}'].includes(plain(value)),
  );
  const clock = freeze && (freeze.clock === null ? 'real clock' : `clock from ${new Date(freeze.clock).toJSON()}`);
  return h(
    'div',
    'card details',
    h(
      'div',
      '',
      h('h3', '', 'Run'),
      facts([
        ['Id', manifest.id],
        ['Command', manifest.command.join(' ') || null],
        ['Status', manifest.status + (manifest.exit_code === null ? '' : `, exit status ${manifest.exit_code}`)],
        ['Started', manifest.started],
        ['Commit', manifest.git_commit],
        ['Browser', versions.browser],
        ['webwitness', versions.webwitness],
        ['Freeze', freeze ? `${clock}, seed ${freeze.seed}${freeze.stepped_timers ? ', stepped timers' : ''}` : 'none'],
        ['Digest', overview.digest ?? 'not sealed'],
      ]),
    ),
    h('div', '', h('h3', '', 'Settings in force'), facts(settings.map(([name, value]) => [name, plain(value)]))),
  );
}
