// The frame that every page shares, and the body of a page about one run.
/** @import { Child } from './dom.js' */
/** @import { Run } from './types.js' */
import { consoleTable } from './console.js';
import { openDialog } from './dialog.js';
import { facts, fill, h, icon, iconButton, shortcuts } from './dom.js';
import { filmSection } from './film.js';
import { runDetails, runOverview } from './overview.js';
import { outputTable, printedLines } from './output.js';
import { openSearch } from './search.js';
import { joinJournal, requestTable } from './requests.js';
import { stepFrames } from './steps.js';
import { lastAttempts, testTable } from './tests.js';

export const readModel = () => JSON.parse(document.getElementById('model')?.textContent ?? '');

/** @param {string} subject @param {HTMLElement[]} sections those with an id are linked to from the top @param {Child[]} actions */
export function mount(subject, sections, ...actions) {
  const links = sections.filter(({ id }) => id).map(({ id }) => h('a', { href: `#${id}` }, id[0].toUpperCase() + id.slice(1)));
  document.body.prepend(
    h(
      'header',
      'top',
      h(
        'div',
        '',
        h('span', 'brand', icon('eye'), 'webwitness'),
        h('span', 'code', subject),
        h('nav', '', links),
        actions,
        iconButton('theme', 'Light or dark', switchTheme),
        iconButton('keys', 'Keyboard shortcuts', showShortcuts),
      ),
    ),
    h('main', '', sections),
  );
  shortcuts.set('t', { help: 'Light or dark', act: switchTheme });
  shortcuts.set('?', { help: 'These shortcuts', act: showShortcuts });
  addEventListener('keydown', (event) => {
    const shortcut = shortcuts.get(event.key);
    const field = event.target instanceof HTMLInputElement && event.target;
    const isFields = field && (field.type !== 'range' || /^(Arrow|Home|End)/.test(event.key));
    const isBusy = isFields || document.querySelector('dialog[open]');
    if (!shortcut || isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    shortcut.act();
  });
}

/** Sections to mount, which `update` fills, and fills again as a live run grows. */
export function runSections() {
  /** @type {Run} */
  let current;
  const tests = testTable(() => current);
  const [summary, film, logs] = [h('section', { id: 'summary' }), filmSection(true), logSections()];
  const search = () =>
    openSearch(current, (step, text) => {
      location.hash = `step-${step}`;
      film.seek(text);
    });
  shortcuts.set('s', { help: 'Search the whole run', act: search });
  /** @param {Run} run */
  function update(run, following = false) {
    joinJournal(run);
    current = run;
    fill(summary, runOverview(run));
    tests.element.hidden = !run.tests.length;
    tests.update(lastAttempts(run));
    logs.update(run);
    film.update(stepFrames(run), following, run.overview.causes[0]?.step);
  }
  return {
    sections: [summary, film.element, tests.element, ...logs.sections],
    update,
    searchButton: iconButton('search', 'Search the run', search),
  };
}

/** A run's requests, console, output and settings. */
export function logSections() {
  /** @type {Run} */
  let current;
  const [requests, messages, details] = [requestTable(() => current), consoleTable(), h('section', { id: 'details' })];
  const output = outputTable();
  shortcuts.set('/', { help: 'Filter the requests', act: () => requests.search.focus() });
  /** @param {Run} run */
  function update(run) {
    current = run;
    requests.update(run.requests);
    messages.update(run.messages);
    output.element.hidden = !run.output.length;
    output.update(printedLines(run.output));
    fill(details, h('header', '', h('h2', '', 'Details')), runDetails(run));
  }
  return { sections: [requests.element, messages.element, output.element, details], update };
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
}

function showShortcuts() {
  /** @type {Record<string, string>} */
  const signs = { ArrowLeft: '←', ArrowRight: '→' };
  const byHelp = Map.groupBy(shortcuts, ([, { help }]) => help);
  openDialog(
    'help',
    'Keyboard shortcuts',
    facts(
      [...byHelp].map(([help, keys]) => [
        help,
        h(
          'span',
          '',
          keys.map(([key]) => h('kbd', '', signs[key] ?? key)),
        ),
      ]),
    ),
  );
}
