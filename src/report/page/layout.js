// The frame that every page shares, and the body of a page about one run.
/** @import { Child } from './dom.js' */
/** @import { Run } from './types.js' */
import { consoleTable } from './console.js';
import { facts, fill, h, icon, iconButton, openDialog, shortcuts } from './dom.js';
import { filmSection } from './film.js';
import { runDetails, runOverview } from './overview.js';
import { joinJournal, requestTable } from './requests.js';
import { stepFrames } from './steps.js';
import { lastAttempts, testTable } from './tests.js';

export const readModel = () => JSON.parse(document.getElementById('model')?.textContent ?? '');

/** @param {string} subject @param {HTMLElement[]} sections those with an id are linked to from the top @param {Child} [action] */
export function mount(subject, sections, action) {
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
        action,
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
    const isBusy = event.target instanceof HTMLInputElement || document.querySelector('dialog');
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
  const [summary, film, logs] = [h('section', { id: 'summary' }), filmSection(), logSections()];
  /** @param {Run} run */
  function update(run, following = false) {
    joinJournal(run);
    current = run;
    fill(summary, runOverview(run));
    tests.element.hidden = !run.tests.length;
    tests.update(lastAttempts(run));
    logs.update(run);
    film.update(stepFrames(run), following);
  }
  return { sections: [summary, film.element, tests.element, ...logs.sections], update };
}

/** A run's requests, console and settings. */
export function logSections() {
  /** @type {Run} */
  let current;
  const [requests, messages, details] = [requestTable(() => current), consoleTable(), h('section', { id: 'details' })];
  shortcuts.set('/', { help: 'Filter the requests', act: () => requests.search.focus() });
  /** @param {Run} run */
  function update(run) {
    current = run;
    requests.update(run.requests);
    messages.update(run.messages);
    fill(details, h('header', '', h('h2', '', 'Details')), runDetails(run));
  }
  return { sections: [requests.element, messages.element, details], update };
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
