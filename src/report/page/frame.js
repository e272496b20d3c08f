// A screenshot, with boxes outlined on it.
/** @import { Box, PageKeys } from './types.js' */
import { h } from './dom.js';

/**
 * `outlines` are in the units of `span`, or else in the image's pixels.
 * @typedef {{ width: number, height: number }} Size
 * @typedef {{ label: string, key?: string | null, absent: string, outlines?: Box[], span?: Size, page?: PageKeys | null }} Side
 * @typedef {Side & { image?: HTMLImageElement }} Loaded
 */

/** @param {Loaded} side @param {Node} [picture] */
export function framed({ label, image, outlines = [], span }, picture = h('img', { src: image?.src, alt: `Screenshot: ${label}` })) {
  const size = span ?? { width: image?.naturalWidth ?? 1, height: image?.naturalHeight ?? 1 };
  const frame = h(
    'div',
    'frame',
    picture,
    outlines.map((box) => placed(h('div', span ? 'outline' : 'outline region'), box, size)),
  );
  frame.style.setProperty('--aspect', String(size.width / size.height));
  frame.style.setProperty('--width', `${image?.naturalWidth}px`);
  return frame;
}

/** @param {HTMLElement} outline @param {Box} box @param {Size} size */
export function placed(outline, box, { width, height }) {
  const share = (/** @type {number} */ length, /** @type {number} */ whole) => `${(100 * length) / whole}%`;
  Object.assign(outline.style, {
    left: share(box.x, width),
    top: share(box.y, height),
    width: share(box.width, width),
    height: share(box.height, height),
  });
  return outline;
}
