// Shows the filmstrip: a row of thumbnails, one per step (a recorded action), with the selected step's screenshots and
// details below. Steps can be played as a slide show, navigated by keyboard, and linked to.
/** @import { Child } from './dom.js' */
/** @import { Side } from './frame.js' */
import { loadScreenshot } from './assets.js';
import { address, fill, h, icon, iconButton, mutedText, shortcuts } from './dom.js';
import { shotViewer } from './shots.js';
import { shownNumber } from './step-numbers.js';

/** While the film plays, each frame is shown for this long. */
const FRAME_MS = 900;
/** A thumbnail's caption is cut to this many characters. */
const MAX_CAPTION = 200;

/**
 * An icon on a thumbnail, which says that something notable happened in its step.
 * @typedef {{ tone: string, symbol: string, title: string }} FrameMark
 */

/**
 * All that the filmstrip shows of one step.
 * @typedef {object} Frame
 * @property {number | string} number as in the link `#step-NUMBER`
 * @property {string} [alias] another name to link to it by
 * @property {string} label
 * @property {string} url
 * @property {{ title: string, name: string }} [test] the test that the step belongs to
 * @property {FrameMark[]} marks
 * @property {Side[]} sides the two screenshots
 * @property {() => Child[]} notes renders the content above the screenshots
 * @property {() => Child[]} panes renders the content below the screenshots
 * @property {string} [version] changes whenever the frame needs to be redrawn
 */

/**
 * Makes the "Steps" section, which is empty until its `update` is called.
 * @param {() => void} onMissingStep is called for a link to a step that has no frame
 * @param {boolean} canInspect whether the frames have captured pages for the inspector
 */
export function filmSection(onMissingStep, canInspect = false) {
  /** @type {Frame[]} */
  let frames = [];
  /** The index of the frame that is shown, or -1 before there is one. */
  let chosen = -1;
  /** The timer that advances the film, or 0 while it is paused. */
  let playTimer = 0;

  const viewer = shotViewer(canInspect);
  const strip = h('div', 'strip');
  const title = h('div', 'title');
  const notes = h('div', 'notes');
  const panes = h('div', 'panes');
  const tally = h('span', 'tally');
  const playButton = h('button', { className: 'play', onclick: togglePlaying });
  const previousButton = iconButton('previous', 'Previous step', goToPrevious);
  const nextButton = iconButton('next', 'Next step', goToNext);
  const controls = h('div', 'controls', previousButton, playButton, nextButton);
  const card = h('div', 'card', strip, h('div', 'bar', title, viewer.modes), notes, viewer.element, panes);
  const emptyCard = h('div', 'card', mutedText('No steps were recorded.'));
  const element = h('section', { id: 'steps' }, h('header', '', h('h2', '', 'Steps'), tally, controls), card, emptyCard);
  const pictureLoader = lazyPictureLoader(strip);

  const bindings = [
    { keys: ['ArrowRight', 'j'], help: 'Next step', act: goToNext },
    { keys: ['ArrowLeft', 'k'], help: 'Previous step', act: goToPrevious },
    { keys: ['n'], help: 'Next marked step', act: () => goTo(nextMarkedIndex(frames, chosen)) },
    { keys: ['Home'], help: 'First step', act: () => goTo(0) },
    { keys: ['End'], help: 'Last step', act: () => goTo(frames.length - 1) },
    { keys: ['p'], help: 'Play or pause', act: togglePlaying },
  ];
  for (const { keys, help, act } of bindings) {
    for (const key of keys) shortcuts.set(key, { help, act });
  }
  addEventListener('hashchange', () => {
    if (!followLink() && location.hash.startsWith('#step-')) onMissingStep();
  });
  // Clicking a link to the current URL fragment fires no `hashchange`.
  addEventListener('click', ({ target }) => {
    if (target instanceof Element && target.closest('a')?.hash === location.hash) followLink();
  });
  pause();

  /**
   * Replaces the frames, and redraws only those that have changed.
   * @param {Frame[]} newFrames
   * @param {boolean} isLive whether to move on to the newest step, unless the reader has gone back
   * @param {Frame['number'] | null} [failedAfter] the step after which the run failed
   */
  function update(newFrames, isLive = false, failedAfter = null) {
    const oldFrames = frames;
    const wasOnLast = chosen === oldFrames.length - 1;
    frames = newFrames;
    card.hidden = !frames.length;
    controls.hidden = !frames.length;
    emptyCard.hidden = frames.length > 0;
    updateThumbnails(oldFrames);
    if (!frames.length) return;

    const isFirstUpdate = !oldFrames.length;
    if (isFirstUpdate) {
      const hasFollowedLink = followLink();
      if (hasFollowedLink) return;
    }
    let wanted;
    if (isLive && wasOnLast) wanted = frames.length - 1;
    else if (isFirstUpdate) wanted = openingIndex(frames, failedAfter);
    else wanted = Math.min(chosen, frames.length - 1);
    if (wanted !== chosen || !isSameFrame(oldFrames[wanted], frames[wanted])) showFrame(wanted);
  }

  /**
   * Makes the strip match `frames`.
   * @param {Frame[]} oldFrames the frames that the strip shows so far
   */
  function updateThumbnails(oldFrames) {
    for (const [index, frame] of frames.entries()) {
      if (isSameFrame(oldFrames[index], frame)) continue;
      const thumbnail = thumbnailView(frame, pictureLoader, () => goTo(index));
      const previousTest = frames[index - 1]?.test;
      if (frame.test && frame.test.name !== previousTest?.name) thumbnail.prepend(h('b', 'test', frame.test.title));
      if (strip.children[index]) strip.children[index].replaceWith(thumbnail);
      else strip.append(thumbnail);
    }
    while (strip.children.length > frames.length) strip.lastElementChild?.remove();
  }

  /**
   * Shows a frame below the strip.
   * @param {number} index
   */
  function showFrame(index) {
    highlightThumbnail(index);
    chosen = index;
    const frame = frames[index];
    const link = h('a', { href: `#step-${frame.number}`, title: 'A link to this step' }, shownNumber(frame.number));
    fill(title, h('h3', '', link, frame.label), address(frame.url));
    const ofTest = frames.filter(({ test }) => test?.name === frame.test?.name);
    fill(tally, `${ofTest.indexOf(frame) + 1} of ${ofTest.length}`, frame.test && ' in this test');
    fill(notes, frame.test && h('p', 'note', h('b', '', frame.test.name)), frame.notes());
    fill(panes, frame.panes());
    viewer.show(frame.sides);
  }

  /**
   * Moves the highlight from the chosen thumbnail to another, and scrolls that to the middle of the strip.
   * @param {number} index
   */
  function highlightThumbnail(index) {
    const previous = strip.children[chosen];
    if (previous instanceof HTMLElement) {
      previous.ariaCurrent = null;
      previous.tabIndex = -1;
    }
    const thumbnail = /** @type {HTMLElement} */ (strip.children[index]);
    thumbnail.ariaCurrent = 'step';
    // The strip is one stop for the Tab key, however long it is.
    thumbnail.tabIndex = 0;
    strip.scrollLeft = thumbnail.offsetLeft - (strip.clientWidth - thumbnail.clientWidth) / 2;
    if (strip.contains(document.activeElement)) thumbnail.focus({ preventScroll: true });
  }

  /**
   * Moves to a frame at the reader's request, which pauses the film.
   * @param {number} index
   */
  function goTo(index) {
    pause();
    advanceTo(index);
  }

  function goToNext() {
    goTo(chosen + 1);
  }

  function goToPrevious() {
    goTo(chosen - 1);
  }

  /**
   * Shows a frame, if it exists, and updates the URL fragment. Playback stops at the last frame.
   * @param {number} index
   */
  function advanceTo(index) {
    if (playTimer && index >= frames.length - 1) pause();
    if (!frames[index]) return;
    showFrame(index);
    history.replaceState(null, '', `#step-${frames[index].number}`);
  }

  function togglePlaying() {
    if (playTimer) pause();
    else play();
  }

  /** Starts playback from the selected frame, or from the first if the last is selected. */
  function play() {
    playTimer = setInterval(() => advanceTo(chosen + 1), FRAME_MS);
    fill(playButton, icon('pause'), 'Pause');
    if (chosen === frames.length - 1) advanceTo(0);
  }

  function pause() {
    clearInterval(playTimer);
    playTimer = 0;
    fill(playButton, icon('play'), 'Play');
  }

  /** Goes to the step in the URL fragment. Returns whether there is such a step. */
  function followLink() {
    const index = frames.findIndex(({ number, alias }) => [number, alias].some((name) => location.hash === `#step-${name}`));
    if (index < 0) return false;
    goTo(index);
    element.scrollIntoView();
    return true;
  }

  return { element, update, seek: viewer.seek };
}

/**
 * Makes a titled pane for the area below the screenshots.
 * @param {string} title
 * @param {Child} count is shown beside the title, unless it is 0 or absent
 * @param {(Child | Child[])[]} content
 */
export function pane(title, count, ...content) {
  return h('div', 'pane', h('h4', '', title, count && h('span', 'count', count)), ...content);
}

/**
 * Says whether a frame is unchanged since the last update.
 * @param {Frame | undefined} oldFrame
 * @param {Frame} frame
 */
function isSameFrame(oldFrame, frame) {
  return !!oldFrame && oldFrame.version === frame.version;
}

/**
 * Picks the frame to show first: the one where the run failed, or else the first with an error icon, or else the first
 * with any icon.
 * @param {Frame[]} frames
 * @param {Frame['number'] | null} failedAfter
 */
function openingIndex(frames, failedAfter) {
  const candidates = [
    frames.findIndex(({ number }) => number === failedAfter),
    frames.findIndex(({ marks }) => marks.some(({ tone }) => tone === 'bad')),
    frames.findIndex(({ marks }) => marks.length > 0),
  ];
  // The first step usually only opens the page, so the second has more to show.
  return candidates.find((index) => index >= 0) ?? Math.min(1, frames.length - 1);
}

/**
 * Finds the next frame that has a mark, wrapping around at the end. Returns `current` if there is none.
 * @param {Frame[]} frames
 * @param {number} current
 */
function nextMarkedIndex(frames, current) {
  const marked = [...frames.keys()].filter((index) => frames[index].marks.length > 0);
  return marked.find((index) => index > current) ?? marked[0] ?? current;
}

/**
 * Makes a frame's button in the strip.
 * @param {Frame} frame
 * @param {IntersectionObserver} pictureLoader
 * @param {() => void} onclick
 */
function thumbnailView(frame, pictureLoader, onclick) {
  const [before, after] = frame.sides;
  const picture = h('span', 'picture');
  picture.dataset.shot = after.key ?? before.key ?? '';
  pictureLoader.observe(picture);
  const marks = frame.marks.map(({ tone, symbol, title }) => h('span', { className: `mark ${tone}`, title }, icon(symbol)));
  const caption = h('span', 'caption', h('b', '', shownNumber(frame.number)), frame.label.slice(0, MAX_CAPTION));
  return h('button', { className: 'thumb', tabIndex: -1, onclick }, picture, h('span', 'marks', marks), caption);
}

/**
 * Makes an observer that keeps a screenshot in each thumbnail only while that is near the view, to save memory.
 * @param {HTMLElement} strip
 */
function lazyPictureLoader(strip) {
  return new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        const key = /** @type {HTMLElement} */ (target).dataset.shot;
        if (isIntersecting && key) loadThumbnailPicture(target, key);
        else fill(target);
      }
    },
    { root: strip, rootMargin: '0px 400px' },
  );
}

/**
 * Puts a screenshot in a thumbnail.
 * @param {Element} picture
 * @param {string} key
 */
async function loadThumbnailPicture(picture, key) {
  try {
    const image = await loadScreenshot(key);
    image.alt = '';
    fill(picture, image);
  } catch {
    // The thumbnail stays blank. The viewer gives the reason when the step is chosen.
  }
}
