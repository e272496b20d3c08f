// Two screenshots: side by side, under a slider, with the pixels that differ picked out, or to inspect.
/** @import { Loaded, Side } from './frame.js' */
import { loadShot } from './assets.js';
import { openDialog } from './dialog.js';
import { counted, fill, h, quiet, shortcuts, switcher } from './dom.js';
import { framed } from './frame.js';
import { inspector } from './inspector.js';

/** @param {boolean} canInspect */
export function shotViewer(canInspect) {
  const views = [sideBySide, underSlider, withOverlay];
  /** @type {Loaded[]} */
  let sides = [];
  let [mode, turn, sought] = [0, 0, ''];
  const names = ['Side by side', 'Slider', 'Pixels', ...(canInspect ? ['Inspect'] : [])];
  const element = h('div', 'stage');
  const modes = switcher(names, (chosen) => {
    mode = chosen;
    draw();
  });
  shortcuts.set('v', { help: 'Next way to compare the screenshots', act: () => modes.choose((mode + 1) % names.length) });
  if (canInspect)
    shortcuts.set('i', { help: 'Inspect the page, or stop', act: () => modes.choose(mode === views.length ? 0 : views.length) });

  function draw() {
    const [first, second] = sides;
    if (mode === views.length) fill(element, inspector(sides, sought));
    else if (first) fill(element, first.image && second.image ? views[mode](first, second) : sideBySide(first, second));
  }

  /** The old pair stays until the new one is ready, so that playing does not flicker. @param {Side[]} pair */
  async function show(pair) {
    const mine = ++turn;
    const loaded = await Promise.all(
      pair.map((side) =>
        side.key
          ? loadShot(side.key).then(
              (image) => ({ ...side, image }),
              (error) => ({ ...side, absent: error.message }),
            )
          : side,
      ),
    );
    if (mine !== turn) return;
    sides = loaded;
    draw();
  }

  /** Inspects the element that holds this text. @param {string} text in lower case */
  function seek(text) {
    sought = text;
    modes.choose(views.length);
  }
  return { element, modes: modes.element, show, seek };
}

/** @param {Loaded} first @param {Loaded} second */
function sideBySide(first, second) {
  return h(
    'div',
    'pair',
    [first, second].map((side) =>
      h(
        'figure',
        '',
        h('figcaption', '', side.label),
        side.image
          ? h(
              'button',
              { className: 'enlarge', title: 'Enlarge', onclick: () => openDialog('zoom', side.label, framed(side)) },
              framed(side),
            )
          : h('div', 'absent', quiet(side.absent)),
      ),
    ),
  );
}

/** @param {Loaded} first @param {Loaded} second */
function underSlider(first, second) {
  const slider = h('input', { type: 'range', value: '50', step: 'any', ariaLabel: `From ${first.label} to ${second.label}` });
  const stack = h('div', 'stack', framed({ ...second, outlines: [] }), framed({ ...first, outlines: [] }), h('div', 'divider'), slider);
  slider.oninput = () => stack.style.setProperty('--split', `${slider.value}%`);
  return h('figure', 'single', h('figcaption', '', h('span', '', first.label), h('span', '', second.label)), stack);
}

/** @param {Loaded} first @param {Loaded} second */
function withOverlay(first, second) {
  const images = [first.image, second.image].filter((image) => !!image);
  const canvas = h('canvas', {
    width: Math.max(...images.map((image) => image.naturalWidth)),
    height: Math.max(...images.map((image) => image.naturalHeight)),
  });
  const context = canvas.getContext('2d', { willReadFrequently: true });
  if (!context) return quiet('The screenshots are too large to compare here.');
  const [old, fresh] = images.map((image) => {
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, canvas.width, canvas.height);
  });
  const [was, now] = [old, fresh].map(({ data }) => new Uint32Array(data.buffer));
  let differing = 0;
  for (let pixel = 0, { data } = fresh; pixel < now.length; pixel++) {
    const at = pixel * 4;
    if (was[pixel] === now[pixel]) {
      data.fill(190 + (data[at] + data[at + 1] + data[at + 2]) / 12, at, at + 3);
    } else {
      differing++;
      data.set([225, 20, 110, 255], at);
    }
  }
  context.putImageData(fresh, 0, 0);
  const caption = differing ? `${counted(differing, 'pixel')} changed` : 'No pixel changed';
  return h('figure', 'single', h('figcaption', '', caption), framed(second, canvas));
}
