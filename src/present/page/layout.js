// Assembles the report: the header and keyboard shortcuts that all three pages (run, diff and live) share, and the
// sections that show one run.
/** @import { Child } from './dom.js' */
/** @import { Run } from './types.js' */
import { consoleTable } from './console.js';
import { openDialog } from './dialog.js';
import { definitionList, fill, h, icon, iconButton, shortcuts } from './dom.js';
import { filmSection } from './film.js';
import { explainLeftOut } from './left-out.js';
import { runDetails, runOverview } from './overview.js';
import { outputTable, printedLines } from './output.js';
import { openSearch } from './search.js';
import { joinJournal, requestTable } from './requests.js';
import { numberWithinTests } from './step-numbers.js';
import { stepFrames } from './steps.js';
import { lastAttempts, testTable } from './tests.js';

/**
 * The help shows these keys as symbols, and any other by its name.
 * @type {Record<string, string>}
 */
const KEY_SYMBOLS = { ArrowLeft: '←', ArrowRight: '→' };

/** Reads the data that `page.rs` has embedded in the page. */
export function readModel() {
  return JSON.parse(document.getElementById('model')?.textContent ?? '');
}

/**
 * Puts the header and the sections in the document, and starts to listen for keyboard shortcuts.
 * @param {string} subject what the page is about
 * @param {HTMLElement[]} sections the header links to each that has an id
 * @param {Child[]} actions further controls for the header
 */
export function mount(subject, sections, ...actions) {
  const links = sections.filter(({ id }) => id).map(({ id }) => h('a', { href: `#${id}` }, id[0].toUpperCase() + id.slice(1)));
  const bar = h(
    'div',
    '',
    h('span', 'brand', icon('eye'), 'webwitness'),
    h('span', 'code', subject),
    h('nav', '', links),
    actions,
    iconButton('theme', 'Light or dark', switchTheme),
    iconButton('keys', 'Keyboard shortcuts', showShortcuts),
  );
  document.body.prepend(h('header', 'top', bar), h('main', '', sections));
  shortcuts.set('t', { help: 'Light or dark', act: switchTheme });
  shortcuts.set('?', { help: 'These shortcuts', act: showShortcuts });
  addEventListener('keydown', runShortcut);
}

/** Makes the sections of a page about one run. Its `update` fills them, and fills them again as a live run grows. */
export function runSections() {
  /** @type {Run} */
  let current;
  const tests = testTable(() => current);
  const summary = h('section', { id: 'summary' });
  const canInspect = true;
  const film = filmSection(() => current.left_out.length && explainLeftOut(current.manifest.id), canInspect);
  const logs = logSections();
  shortcuts.set('s', { help: 'Search the whole run', act: search });

  function search() {
    openSearch(current, (step, text) => {
      location.hash = `step-${step}`;
      film.seek(text);
    });
  }

  /**
   * Shows a run in all the sections.
   * @param {Run} run
   * @param {{ isLive?: boolean }} options a live page follows the newest step
   */
  function update(run, { isLive = false } = {}) {
    joinJournal(run);
    current = run;
    numberWithinTests(run.steps.map(({ step, test }) => ({ name: step, test })));
    fill(summary, runOverview(run));
    tests.element.hidden = !run.tests.length;
    tests.update(lastAttempts(run));
    logs.update(run);
    film.update(stepFrames(run), isLive, run.overview.causes[0]?.step);
  }

  return {
    sections: [summary, film.element, tests.element, ...logs.sections],
    update,
    searchButton: iconButton('search', 'Search the run', search),
  };
}

/** Makes the sections for a run's requests, console, output and settings, which a diff shows too. */
export function logSections() {
  /** @type {Run} */
  let current;
  const requests = requestTable(() => current);
  const messages = consoleTable();
  const details = h('section', { id: 'details' });
  const output = outputTable();
  shortcuts.set('/', { help: 'Filter the requests', act: () => requests.searchField.focus() });

  /**
   * Shows a run in these sections.
   * @param {Run} run
   */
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

/**
 * Runs the shortcut for a key, unless the key is meant for a field, a dialog or the browser.
 * @param {KeyboardEvent} event
 */
function runShortcut(event) {
  const shortcut = shortcuts.get(event.key);
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (!shortcut || hasModifier || isKeyForInput(event) || document.querySelector('dialog[open]')) return;
  event.preventDefault();
  shortcut.act();
}

/**
 * Says whether the focused input uses a key. A slider uses only the keys that move it.
 * @param {KeyboardEvent} event
 */
function isKeyForInput({ target, key }) {
  if (!(target instanceof HTMLInputElement)) return false;
  if (target.type === 'checkbox') return false;
  return target.type !== 'range' || /^(Arrow|Home|End)/.test(key);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
}

/** Opens the list of shortcuts. Keys that do the same thing share a line. */
function showShortcuts() {
  /** @type {[string, Child][]} */
  const lines = [];
  for (const [help, entries] of Map.groupBy(shortcuts, ([, shortcut]) => shortcut.help)) {
    const keys = entries.map(([key]) => h('kbd', '', KEY_SYMBOLS[key] ?? key));
    lines.push([help, h('span', '', keys)]);
  }
  openDialog('help', 'Keyboard shortcuts', definitionList(lines));
}
