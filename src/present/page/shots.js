// Shows two screenshots: side by side, under a slider, with the changed pixels highlighted, or in the inspector.
/** @import { Loaded, Side } from './frame.js' */
import { loadScreenshot } from './assets.js';
import { openDialog } from './dialog.js';
import { counted, fill, h, mutedText, shortcuts, switcher } from './dom.js';
import { framed } from './frame.js';
import { inspector } from './inspector.js';

/** A pixel that differs is painted in this red, green, blue and alpha. */
const CHANGED_PIXEL_RGBA = [225, 20, 110, 255];

/**
 * Makes the viewer of a pair of screenshots, and the buttons that choose how it compares them.
 * @param {boolean} canInspect whether the inspector is offered as a further mode
 */
export function shotViewer(canInspect) {
  const comparisons = [sideBySide, underSlider, withOverlay];
  const modeNames = ['Side by side', 'Slider', 'Pixels'];
  const inspectMode = comparisons.length;
  if (canInspect) modeNames.push('Inspect');

  /** @type {Loaded[]} */
  let sides = [];
  let mode = 0;
  let soughtText = '';
  /** Counts the calls of `show`, so that a pair that loads slowly cannot replace a later one. */
  let showCount = 0;

  const element = h('div', 'stage');
  const modes = switcher(modeNames, (chosen) => {
    mode = chosen;
    draw();
  });
  shortcuts.set('v', { help: 'Next way to compare the screenshots', act: () => modes.choose((mode + 1) % modeNames.length) });
  if (canInspect) {
    shortcuts.set('i', { help: 'Inspect the page, or stop', act: () => modes.choose(mode === inspectMode ? 0 : inspectMode) });
  }

  function draw() {
    if (mode === inspectMode) {
      fill(element, inspector(sides, soughtText));
      return;
    }
    const [first, second] = sides;
    if (!first) return;
    const compare = first.image && second.image ? comparisons[mode] : sideBySide;
    fill(element, compare(first, second));
  }

  /**
   * Shows another pair. The old one stays until the new one has loaded, so that playing does not flicker.
   * @param {Side[]} pair
   */
  async function show(pair) {
    showCount++;
    const thisCall = showCount;
    const loaded = await Promise.all(pair.map(loadSide));
    if (thisCall !== showCount) return;
    sides = loaded;
    draw();
  }

  /**
   * Opens the inspector at the element that contains a text.
   * @param {string} text in lower case
   */
  function seek(text) {
    soughtText = text;
    modes.choose(inspectMode);
  }
  return { element, modes: modes.element, show, seek };
}

/**
 * Loads a side's screenshot. If that fails, `absent` is set to the reason.
 * @param {Side} side
 * @returns {Promise<Loaded>}
 */
async function loadSide(side) {
  if (!side.key) return side;
  try {
    return { ...side, image: await loadScreenshot(side.key) };
  } catch (error) {
    return { ...side, absent: /** @type {Error} */ (error).message };
  }
}

/**
 * Shows the screenshots next to each other.
 * @param {Loaded} first
 * @param {Loaded} second
 */
function sideBySide(first, second) {
  return h('div', 'pair', enlargeableShot(first), enlargeableShot(second));
}

/**
 * Shows one screenshot under its label. A click enlarges it.
 * @param {Loaded} side
 */
function enlargeableShot(side) {
  const caption = h('figcaption', '', side.label);
  if (!side.image) return h('figure', '', caption, h('div', 'absent', mutedText(side.absent)));
  const enlarge = () => openDialog('zoom', side.label, framed(side));
  return h('figure', '', caption, h('button', { className: 'enlarge', title: 'Enlarge', onclick: enlarge }, framed(side)));
}

/**
 * Lays the first screenshot over the second, with a slider that moves the line between them.
 * @param {Loaded} first
 * @param {Loaded} second
 */
function underSlider(first, second) {
  const slider = h('input', { type: 'range', value: '50', step: 'any', ariaLabel: `From ${first.label} to ${second.label}` });
  const stack = h('div', 'stack', framed({ ...second, outlines: [] }), framed({ ...first, outlines: [] }), h('div', 'divider'), slider);
  slider.oninput = () => stack.style.setProperty('--split', `${slider.value}%`);
  const caption = h('figcaption', '', h('span', '', first.label), h('span', '', second.label));
  return h('figure', 'single', caption, stack);
}

/**
 * Shows the second screenshot faded, and highlights the pixels that differ from the first.
 * @param {Loaded} first
 * @param {Loaded} second
 */
function withOverlay(first, second) {
  const images = [first.image, second.image].filter((image) => !!image);
  const canvas = h('canvas', {
    width: Math.max(...images.map((image) => image.naturalWidth)),
    height: Math.max(...images.map((image) => image.naturalHeight)),
  });
  const context = canvas.getContext('2d', { willReadFrequently: true });
  if (!context) return mutedText('The screenshots are too large to compare here.');
  const [before, after] = images.map((image) => {
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, canvas.width, canvas.height);
  });
  const changedCount = highlightChangedPixels(before, after);
  context.putImageData(after, 0, 0);
  const caption = changedCount ? `${counted(changedCount, 'pixel')} changed` : 'No pixel changed';
  return h('figure', 'single', h('figcaption', '', caption), framed(second, canvas));
}

/**
 * Repaints `after` in pale grey where it equals `before`, and in a strong colour elsewhere.
 * @param {ImageData} before
 * @param {ImageData} after
 * @returns {number} how many pixels differ
 */
function highlightChangedPixels(before, after) {
  const pixelsBefore = new Uint32Array(before.data.buffer);
  const pixelsAfter = new Uint32Array(after.data.buffer);
  const channels = after.data;
  let changedCount = 0;
  for (let pixel = 0; pixel < pixelsAfter.length; pixel++) {
    const offset = pixel * 4;
    if (pixelsBefore[pixel] === pixelsAfter[pixel]) {
      // Map the mean of red, green and blue into 190 to 254, which is a pale grey.
      const grey = 190 + (channels[offset] + channels[offset + 1] + channels[offset + 2]) / 12;
      channels.fill(grey, offset, offset + 3);
    } else {
      changedCount++;
      channels.set(CHANGED_PIXEL_RGBA, offset);
    }
  }
  return changedCount;
}
