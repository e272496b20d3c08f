// Measures WCAG contrast against what is really drawn behind the text.
/** @import { Backdrop, Colour, OwnText } from './types.js' */
import { childNodesOf } from '../../../model/locator/tree.js';
import { css, cssNumber, overlap, selfAndAncestors, subtree } from '../../driver/scripts/dom.js';

const WHITE = [255, 255, 255, 1];
const TRANSPARENT = [0, 0, 0, 0];
const TEXT_FIELDS = 'input:not([type=checkbox], [type=radio], [type=range], [type=color], [type=hidden]), select, textarea';
/** How many text-bearing elements are measured. Ten times as many elements are searched to find them. */
const MAX_TEXTS = 300;
/**
 * A pixel that differs from the computed background by more than this, in a channel from 0 to 255, shows that something
 * else is painted there, such as an image.
 */
const TOLERANCE = 2.5;

/**
 * Converts any computed colour to sRGB.
 * @param {string} text
 * @returns {Colour}
 */
export function colourOf(text) {
  const channels = /^rgba?\((.*)\)$/.exec(text)?.[1].split(',').map(Number);
  if (channels) {
    const [red, green, blue, alpha = 1] = channels;
    return [red, green, blue, alpha];
  }
  // A canvas converts the other colour spaces. The colour is painted opaque, since transparency would cost precision.
  const ALPHA = /\/ ([\d.]+)\)$/;
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext('2d'));
  context.fillStyle = text.replace(ALPHA, ')');
  context.fillRect(0, 0, 1, 1);
  const [red, green, blue] = context.getImageData(0, 0, 1, 1).data;
  return [red, green, blue, Number(ALPHA.exec(text)?.[1] ?? 1)];
}

/**
 * Returns the alpha of a colour property, from 0 to 1.
 * @param {Element} element
 * @param {string} property
 */
export function alphaOf(element, property) {
  return colourOf(css(element, property))[3];
}

/**
 * Formats a colour as `#rrggbb`, without its alpha.
 * @param {Colour} colour
 */
export function hexOf(colour) {
  const digits = colour.slice(0, 3).map((channel) => Math.round(channel).toString(16).padStart(2, '0'));
  return `#${digits.join('')}`;
}

/**
 * Returns the visible texts in and under an element, grouped by the element that styles each.
 * @param {Element} root
 * @returns {OwnText[]}
 */
export function textsIn(root) {
  const texts = [];
  for (const element of subtree(root, 10 * MAX_TEXTS)) {
    const ranges = textRangesOf(element);
    const hasText = ranges.length > 0 || element.matches(TEXT_FIELDS);
    if (hasText && css(element, 'visibility') === 'visible') texts.push({ element, ranges });
  }
  return texts.slice(0, MAX_TEXTS);
}

/**
 * Measures a text's contrast from the computed styles. If the screenshot in `backdrop` shows a different background,
 * the sampled pixel with the lowest contrast is used instead. `needed` is the ratio that WCAG AA requires.
 * @param {OwnText} text
 * @param {Backdrop} [backdrop]
 */
export function contrastOf({ element, ranges }, backdrop) {
  const isSvgText = element instanceof SVGElement && css(element, 'fill').startsWith('rgb');
  const ink = colourOf(css(element, isSvgText ? 'fill' : '-webkit-text-fill-color'));
  const styled = { foreground: colourAsDrawn(element, ink), background: colourAsDrawn(element, TRANSPARENT) };

  const pixels = backdrop ? samplesBehind(ranges, backdrop) : [];
  const differsFromStyles = (/** @type {Colour} */ pixel) =>
    [0, 1, 2].some((channel) => Math.abs(pixel[channel] - styled.background[channel]) > TOLERANCE);
  const isSampled = pixels.some(differsFromStyles);
  const opacity = selfAndAncestors(element).reduce((product, ancestor) => product * cssNumber(ancestor, 'opacity'), ink[3]);
  const fadedInk = [...ink.slice(0, 3), opacity];
  const pairs = isSampled ? pixels.map((background) => ({ foreground: composite(fadedInk, background), background })) : [styled];
  const [worst] = pairs
    .map((pair) => ({ ...pair, ratio: contrastRatio(pair.foreground, pair.background) }))
    .sort((a, b) => a.ratio - b.ratio);

  // WCAG counts text as large from 18pt, or from 14pt if it is bold.
  const size = cssNumber(element, 'font-size');
  const isLarge = size >= 24 || (size >= 18.66 && cssNumber(element, 'font-weight') >= 700);
  return { element, ...worst, isSampled, isLarge, needed: isLarge ? 3 : 4.5 };
}

/**
 * Returns a range for each of the element's own text nodes that takes up room.
 * @param {Element} element
 */
function textRangesOf(element) {
  const ranges = [];
  for (const node of childNodesOf(element)) {
    if (!(node instanceof Text) || !node.data.trim()) continue;
    const range = new Range();
    range.selectNodeContents(node);
    if (range.getBoundingClientRect().width > 0) ranges.push(range);
  }
  return ranges;
}

/**
 * Returns the colour that results from painting `top` over `bottom`.
 * @param {Colour} top
 * @param {Colour} bottom
 * @returns {Colour}
 */
function composite(top, bottom) {
  const topAlpha = top[3];
  const bottomAlpha = bottom[3];
  const alpha = topAlpha + bottomAlpha * (1 - topAlpha);
  if (!alpha) return [0, 0, 0, alpha];
  const mixed = [0, 1, 2].map((channel) => (top[channel] * topAlpha + bottom[channel] * bottomAlpha * (1 - topAlpha)) / alpha);
  return [...mixed, alpha];
}

/**
 * Returns the contrast ratio, as WCAG defines it, from 1 to 21.
 * @param {Colour} a
 * @param {Colour} b
 */
function contrastRatio(a, b) {
  const first = luminanceOf(a) + 0.05;
  const second = luminanceOf(b) + 0.05;
  return Math.max(first / second, second / first);
}

/**
 * Returns the relative luminance, as WCAG defines it.
 * @param {Colour} colour
 */
function luminanceOf([red, green, blue]) {
  const linear = (/** @type {number} */ value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  return 0.2126 * linear(red / 255) + 0.7152 * linear(green / 255) + 0.0722 * linear(blue / 255);
}

/**
 * Returns the on-screen colour of `paint`, after blending it with the backgrounds and opacities of the element and its
 * ancestors.
 * @param {Element} element
 * @param {Colour} paint
 */
function colourAsDrawn(element, paint) {
  let colour = paint;
  for (const ancestor of selfAndAncestors(element)) {
    const [red, green, blue, alpha] = composite(colour, colourOf(css(ancestor, 'background-color')));
    colour = [red, green, blue, alpha * cssNumber(ancestor, 'opacity')];
  }
  return composite(colour, WHITE);
}

/**
 * Reads the opaque pixels at a grid of points on the first lines of a text.
 * @param {Range[]} ranges
 * @param {Backdrop} backdrop
 * @returns {Colour[]}
 */
function samplesBehind(ranges, { picture, area }) {
  const MAX_LINES = 8;
  const scale = picture.canvas.width / area.width;
  const lines = ranges
    .flatMap((range) => [...range.getClientRects()])
    .map((line) => overlap(line, area))
    .filter(({ width, height }) => width > 4 && height > 4);
  const samples = [];
  for (const line of lines.slice(0, MAX_LINES)) {
    for (const down of [0.35, 0.65]) {
      for (const across of [0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95]) {
        const x = line.x + line.width * across - area.x;
        const y = line.y + line.height * down - area.y;
        const [red, green, blue, alpha] = picture.getImageData(x * scale, y * scale, 1, 1).data;
        if (alpha === 255) samples.push([red, green, blue, 1]);
      }
    }
  }
  return samples;
}
