// Shows a screenshot with boxes outlined on it.
/** @import { Box, PageKeys } from './types.js' */
import { h } from './dom.js';

/** @typedef {{ width: number, height: number }} Size */

/**
 * One of the two screenshots that are compared.
 * @typedef {object} Side
 * @property {string} label
 * @property {string | null} [key] the asset that contains the screenshot
 * @property {string} absent the message to show if there is no screenshot
 * @property {Box[]} [outlines] in CSS pixels if `span` is given, and otherwise in the image's pixels
 * @property {Size} [span] the size of the viewport that the screenshot covers
 * @property {PageKeys | null} [page] the assets that the inspector reads
 */

/**
 * A side together with its screenshot, if that could be loaded.
 * @typedef {Side & { image?: HTMLImageElement }} Loaded
 */

/**
 * Wraps a screenshot in a container element, and draws its outlines over it.
 * @param {Loaded} side
 * @param {Node} [picture] something to show in place of the screenshot
 */
export function framed({ label, image, outlines = [], span }, picture) {
  const size = span ?? { width: image?.naturalWidth ?? 1, height: image?.naturalHeight ?? 1 };
  const content = picture ?? h('img', { src: image?.src, alt: `Screenshot: ${label}` });
  const outlineClass = span ? 'outline' : 'outline region';
  const outlineElements = outlines.map((box) => placed(h('div', outlineClass), box, size));
  const frame = h('div', 'frame', content, outlineElements);
  frame.style.setProperty('--aspect', String(size.width / size.height));
  frame.style.setProperty('--width', `${image?.naturalWidth}px`);
  return frame;
}

/**
 * Positions an outline over a box, and returns it. Percentages make it scale with the screenshot.
 * @param {HTMLElement} outline
 * @param {Box} box
 * @param {Size} size the size of the whole screenshot, in the box's units
 */
export function placed(outline, box, size) {
  outline.style.left = `${(100 * box.x) / size.width}%`;
  outline.style.top = `${(100 * box.y) / size.height}%`;
  outline.style.width = `${(100 * box.width) / size.width}%`;
  outline.style.height = `${(100 * box.height) / size.height}%`;
  return outline;
}
