// The proof of a fix: each claim with its picture before and after, the patch, and what was not verified.
/** @import { Attempt, Claim, Proof } from './types.js' */
import { loadScreenshot } from './assets.js';
import { openDialog } from './dialog.js';
import { asyncContent, h, icon, mutedText, pagedList } from './dom.js';
import { groupsView, listing, verdictView } from './overview.js';
import { patchView } from './patch.js';

/** @param {Proof} proof */
export function proofSection({ tone, headline, runs, claims, files, unverified }) {
  const [verdict, ...rest] = headline.split(': ');
  const context = h('p', 'context', h('span', '', `From ${runs[0]} to ${runs[1]}`));
  const unverifiedList = listing(unverified, ({ ours, quoted }) =>
    h('p', 'finding', h('span', '', ours, ...quoted.map((text) => h('code', 'quoted', text)))),
  );
  return h(
    'section',
    { id: 'proof' },
    verdictView({ tone, headline: verdict, detail: rest.join(': ') }, context, []),
    pagedList(claims, 3, claimView),
    groupsView([
      { tone: 'changed', symbol: 'changed', title: 'Patch', ...listing(files, patchView) },
      { tone: 'warn', symbol: 'caution', title: 'Not verified', none: 'Every changed line ran', ...unverifiedList },
    ]),
  );
}

/** @param {Claim} claim */
function claimView({ claim, course, test, attempts }) {
  const tone = attempts[1]?.held ? 'good' : 'bad';
  const heading = h('h2', '', h('span', `pill ${tone}`, course), claim);
  const pair = h('div', 'pair', attemptView('Before', attempts[0]), attemptView('Now', attempts[1]));
  return h('article', 'card claim', heading, h('p', 'why', `Tested as: ${test}`), pair);
}

/**
 * @param {string} when
 * @param {Attempt | null} attempt
 */
function attemptView(when, attempt) {
  if (!attempt) return h('figure', '', h('figcaption', '', when), mutedText('Not checked'));
  const tone = attempt.held ? 'good' : 'bad';
  const caption = h('figcaption', tone, icon(tone), `${when}: ${attempt.found}`);
  return h('figure', '', caption, attempt.shot && asyncContent(enlargeable(attempt.shot, `The page ${when.toLowerCase()}`)));
}

/**
 * @param {string} key
 * @param {string} alt
 */
async function enlargeable(key, alt) {
  const image = Object.assign(await loadScreenshot(key), { alt });
  return h('button', { className: 'enlarge', title: 'Enlarge', onclick: () => openDialog('zoom', alt, image.cloneNode()) }, image);
}
