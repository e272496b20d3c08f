// Two screenshots: side by side, under a slider, or with the pixels that differ picked out.
/** @import { Box } from './types.js' */
import { loadShot } from './assets.js';
import { counted, fill, h, openDialog, quiet, shortcuts, switcher } from './dom.js';

/**
 * `outlines` are in the units of `span`, or else in the image's pixels.
 * @typedef {{ label: string, key?: string | null, absent: string, outlines?: Box[], span?: { width: number, height: number } }} Side
 * @typedef {Side & { image?: HTMLImageElement }} Loaded
 */

export function shotViewer() {
  const views = [sideBySide, underSlider, withOverlay];
  /** @type {Loaded[]} */
  let sides = [];
  let [mode, turn] = [0, 0];
  const element = h('div', 'stage');
  const modes = switcher(['Side by side', 'Slider', 'Pixels'], (chosen) => {
    mode = chosen;
    draw();
  });
  shortcuts.set('v', { help: 'Next way to compare the screenshots', act: () => modes.choose((mode + 1) % views.length) });

  function draw() {
    const [first, second] = sides;
    if (first) fill(element, first.image && second.image ? views[mode](first, second) : sideBySide(first, second));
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
  return { element, modes: modes.element, show };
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

/** @param {Loaded} side @param {Node} [picture] */
function framed({ label, image, outlines = [], span }, picture = h('img', { src: image?.src, alt: `Screenshot: ${label}` })) {
  const { width, height } = span ?? { width: image?.naturalWidth ?? 1, height: image?.naturalHeight ?? 1 };
  const frame = h(
    'div',
    'frame',
    picture,
    outlines.map((box) => {
      const outline = h('div', span ? 'outline' : 'outline region');
      /** @param {number} length @param {number} whole */
      const share = (length, whole) => `${(100 * length) / whole}%`;
      Object.assign(outline.style, {
        left: share(box.x, width),
        top: share(box.y, height),
        width: share(box.width, width),
        height: share(box.height, height),
      });
      return outline;
    }),
  );
  frame.style.setProperty('--aspect', String(width / height));
  return frame;
}
