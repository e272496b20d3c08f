// The filmstrip, with the step that is chosen below it. It can be played, keyed through and linked to.
/** @import { Child } from './dom.js' */
/** @import { Side } from './frame.js' */
import { loadShot } from './assets.js';
import { address, fill, h, icon, iconButton, quiet, shortcuts } from './dom.js';
import { shotViewer } from './shots.js';

const FRAME_MS = 900;

/**
 * @typedef {object} Frame
 * @property {number | string} number as in the link `#step-NUMBER`
 * @property {string} [alias] another name to link to it by
 * @property {string} label
 * @property {string} url
 * @property {{ title: string, name: string }} [test] the one that it is a step of
 * @property {{ tone: string, symbol: string, title: string }[]} marks
 * @property {Side[]} sides
 * @property {() => Child[]} notes
 * @property {() => Child[]} panes
 * @property {string} [version] differs whenever what the frame shows does
 */

export function filmSection(canInspect = false) {
  /** @type {Frame[]} */
  let frames = [];
  let [chosen, timer] = [-1, 0];
  const viewer = shotViewer(canInspect);
  const [strip, title, notes, panes, tally] = [
    h('div', 'strip'),
    h('div', 'title'),
    h('div', 'notes'),
    h('div', 'panes'),
    h('span', 'tally'),
  ];
  const play = h('button', { className: 'play', onclick: () => setPlaying(!timer) });
  const controls = h(
    'div',
    'controls',
    iconButton('previous', 'Previous step', () => go(chosen - 1)),
    play,
    iconButton('next', 'Next step', () => go(chosen + 1)),
  );
  const card = h('div', 'card', strip, h('div', 'bar', title, viewer.modes), notes, viewer.element, panes);
  const none = h('div', 'card', quiet('No steps were recorded.'));
  const element = h('section', { id: 'steps' }, h('header', '', h('h2', '', 'Steps'), tally, controls), card, none);
  const thumbnail = thumbnailer(strip);

  /** @param {number} index */
  function choose(index) {
    const last = strip.children[chosen];
    if (last instanceof HTMLElement) Object.assign(last, { ariaCurrent: null, tabIndex: -1 });
    chosen = index;
    const frame = frames[index];
    const thumb = /** @type {HTMLElement} */ (strip.children[index]);
    // The strip is one stop for the Tab key, however long it is.
    Object.assign(thumb, { ariaCurrent: 'step', tabIndex: 0 });
    strip.scrollLeft = thumb.offsetLeft - (strip.clientWidth - thumb.clientWidth) / 2;
    if (strip.contains(document.activeElement)) thumb.focus({ preventScroll: true });
    fill(
      title,
      h('h3', '', h('a', { href: `#step-${frame.number}`, title: 'A link to this step' }, frame.number), frame.label),
      address(frame.url),
    );
    fill(tally, `${index + 1} of ${frames.length}`);
    fill(notes, frame.test && h('p', 'note', h('b', '', frame.test.name)), frame.notes());
    fill(panes, frame.panes());
    viewer.show(frame.sides);
  }

  /** @param {number} index */
  function go(index, keepPlaying = false) {
    if (!keepPlaying || index >= frames.length - 1) setPlaying(false);
    if (!frames[index]) return;
    choose(index);
    history.replaceState(null, '', `#step-${frames[index].number}`);
  }

  /** @param {boolean} playing */
  function setPlaying(playing) {
    clearInterval(timer);
    timer = playing ? setInterval(() => go(chosen + 1, true), FRAME_MS) : 0;
    fill(play, icon(playing ? 'pause' : 'play'), playing ? 'Pause' : 'Play');
    if (playing && chosen === frames.length - 1) go(0, true);
  }

  function followLink() {
    const index = frames.findIndex(({ number, alias }) => [number, alias].some((name) => location.hash === `#step-${name}`));
    if (index < 0) return false;
    go(index);
    element.scrollIntoView();
    return true;
  }

  /** @param {Frame} frame */
  const isMarked = (frame) => frame.marks.length > 0;
  const nextMarked = () =>
    [frames.findIndex((frame, index) => index > chosen && isMarked(frame)), frames.findIndex(isMarked)].find((index) => index >= 0) ??
    chosen;
  /** @type {[string[], string, () => void][]} */
  const keys = [
    [['ArrowRight', 'j'], 'Next step', () => go(chosen + 1)],
    [['ArrowLeft', 'k'], 'Previous step', () => go(chosen - 1)],
    [['n'], 'Next marked step', () => go(nextMarked())],
    [['Home'], 'First step', () => go(0)],
    [['End'], 'Last step', () => go(frames.length - 1)],
    [['p'], 'Play or pause', () => setPlaying(!timer)],
  ];
  for (const [names, help, act] of keys) for (const name of names) shortcuts.set(name, { help, act });
  addEventListener('hashchange', followLink);
  // A link to the step that is already in the address changes no hash.
  addEventListener('click', ({ target }) => {
    if (target instanceof Element && target.closest('a')?.hash === location.hash) followLink();
  });
  setPlaying(false);

  /**
   * With `following`, the newest step stays chosen unless the reader has gone back.
   * @param {Frame[]} all @param {Frame['number'] | null} [failure] the step after which the run failed
   */
  function update(all, following = false, failure = null) {
    const [old, wasLast] = [frames, chosen === frames.length - 1];
    frames = all;
    card.hidden = controls.hidden = !frames.length;
    none.hidden = frames.length > 0;
    /** @param {number} index */
    const isFresh = (index) => !old[index] || old[index].version !== frames[index].version;
    frames.forEach((frame, index) => {
      if (!isFresh(index)) return;
      const thumb = thumbnail(frame, () => go(index));
      if (frame.test && frame.test.name !== frames[index - 1]?.test?.name) thumb.prepend(h('b', 'test', frame.test.title));
      if (strip.children[index]) strip.children[index].replaceWith(thumb);
      else strip.append(thumb);
    });
    while (strip.children.length > frames.length) strip.lastElementChild?.remove();
    if (!frames.length || (!old.length && followLink())) return;
    const firstBad = frames.findIndex(({ marks }) => marks.some(({ tone }) => tone === 'bad'));
    const failed = frames.findIndex(({ number }) => number === failure);
    const opening = [failed, firstBad, frames.findIndex(isMarked), Math.min(1, frames.length - 1)].find((index) => index >= 0) ?? 0;
    const wanted = following && wasLast ? frames.length - 1 : old.length ? Math.min(chosen, frames.length - 1) : opening;
    if (wanted !== chosen || isFresh(wanted)) choose(wanted);
  }
  return { element, update, seek: viewer.seek };
}

/** @param {string} title @param {Child} count @param {(Child | Child[])[]} content */
export function pane(title, count, ...content) {
  return h('div', 'pane', h('h4', '', title, count && h('span', 'count', count)), ...content);
}

/** Makes thumbnails that hold their picture only while they are near the view. @param {HTMLElement} strip */
function thumbnailer(strip) {
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        const key = /** @type {HTMLElement} */ (target).dataset.shot;
        if (isIntersecting && key)
          loadShot(key).then(
            (image) => fill(target, Object.assign(image, { alt: '' })),
            () => {},
          );
        else fill(target);
      }
    },
    { root: strip, rootMargin: '0px 400px' },
  );
  return (/** @type {Frame} */ frame, /** @type {() => void} */ onclick) => {
    const picture = h('span', 'picture');
    picture.dataset.shot = frame.sides[1].key ?? frame.sides[0].key ?? '';
    observer.observe(picture);
    return h(
      'button',
      { className: 'thumb', tabIndex: -1, onclick },
      picture,
      h(
        'span',
        'marks',
        frame.marks.map(({ tone, symbol, title }) => h('span', { className: `mark ${tone}`, title }, icon(symbol))),
      ),
      h('span', 'caption', h('b', '', frame.number), frame.label.slice(0, 200)),
    );
  };
}
