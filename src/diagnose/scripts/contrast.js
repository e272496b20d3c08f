// WCAG contrast, against what is really drawn behind the text.
/** @import { Colour } from './types.js' */
import { childNodesOf, css, lengthOf, lineage, overlap, subtree } from '../../driver/scripts/dom.js';

const WHITE = [255, 255, 255, 1];
const MAX_TEXTS = 300;
/** Pixels that differ from the styles' colour by more than this show something that the styles do not. */
const TOLERANCE = 2.5;

/** Any computed colour, in sRGB. @param {string} text @returns {Colour} */
export function colourOf(text) {
  const plain = /^rgba?\((.*)\)$/.exec(text)?.[1].split(',').map(Number);
  if (plain) return [...plain, 1].slice(0, 4);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext('2d'));
  const alpha = /\/ ([\d.]+)\)$/;
  context.fillStyle = text.replace(alpha, ')');
  context.fillRect(0, 0, 1, 1);
  return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3), Number(alpha.exec(text)?.[1] ?? 1)];
}

/** @param {Colour} colour */
export function hexOf(colour) {
  return `#${colour
    .slice(0, 3)
    .map((channel) => Math.round(channel).toString(16).padStart(2, '0'))
    .join('')}`;
}

/** @param {Colour} top @param {Colour} bottom @returns {Colour} */
function over(top, bottom) {
  const alpha = top[3] + bottom[3] * (1 - top[3]);
  const mixed = [0, 1, 2].map((index) => (alpha ? (top[index] * top[3] + bottom[index] * bottom[3] * (1 - top[3])) / alpha : 0));
  return [...mixed, alpha];
}

/** @param {Colour} a @param {Colour} b */
function ratioOf(a, b) {
  const linear = (/** @type {number} */ value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const luminance = (/** @type {Colour} */ colour) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => sum + weight * linear(colour[index] / 255), 0);
  const [first, second] = [luminance(a) + 0.05, luminance(b) + 0.05];
  return Math.max(first / second, second / first);
}

/** `paint` on the element, through its own and its ancestors' backgrounds and opacities. @param {Element} element @param {Colour} paint */
function flattened(element, paint) {
  const drawn = lineage(element).reduce((inner, at) => {
    const [red, green, blue, alpha] = over(inner, colourOf(css(at, 'background-color')));
    return [red, green, blue, alpha * lengthOf(at, 'opacity')];
  }, paint);
  return over(drawn, WHITE);
}

/** Its visible pieces of text, by the element that styles each. @param {Element} element */
export function textsIn(element) {
  return subtree(element, 10 * MAX_TEXTS)
    .flatMap((at) => {
      const ranges = childNodesOf(at)
        .filter((node) => node instanceof Text && node.data.trim())
        .map((node) => {
          const range = new Range();
          range.selectNodeContents(node);
          return range;
        })
        .filter((range) => range.getBoundingClientRect().width > 0);
      const isField = at.matches('input:not([type=checkbox], [type=radio], [type=range], [type=color], [type=hidden]), select, textarea');
      return (ranges.length || isField) && css(at, 'visibility') === 'visible' ? [{ at, ranges }] : [];
    })
    .slice(0, MAX_TEXTS);
}

/** The distinct colours behind the ranges. @param {Range[]} ranges @param {CanvasRenderingContext2D} picture @param {DOMRect} area what it shows @returns {Colour[]} */
function sampled(ranges, picture, area) {
  const scale = picture.canvas.width / area.width;
  const lines = ranges
    .flatMap((range) => [...range.getClientRects()])
    .map((line) => overlap(line, area))
    .filter(({ width, height }) => width > 4 && height > 4);
  return lines
    .slice(0, 8)
    .flatMap((line) =>
      [0.35, 0.65].flatMap((down) =>
        [0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95].map((across) => {
          const [x, y] = [line.x + line.width * across - area.x, line.y + line.height * down - area.y];
          return [...picture.getImageData(x * scale, y * scale, 1, 1).data];
        }),
      ),
    )
    .filter((pixel) => pixel[3] === 255)
    .map(([red, green, blue]) => [red, green, blue, 1]);
}

/**
 * @param {{ at: Element, ranges: Range[] }} text
 * @param {CanvasRenderingContext2D | undefined} picture of `area`, with the text left out
 * @param {DOMRect} area
 */
export function contrastOf({ at, ranges }, picture, area) {
  const ink = colourOf(css(at, at instanceof SVGElement && css(at, 'fill').startsWith('rgb') ? 'fill' : '-webkit-text-fill-color'));
  const styled = { foreground: flattened(at, ink), background: flattened(at, [0, 0, 0, 0]) };
  const pixels = picture ? sampled(ranges, picture, area) : [];
  const isSampled = pixels.some((pixel) => [0, 1, 2].some((index) => Math.abs(pixel[index] - styled.background[index]) > TOLERANCE));
  const opacity = lineage(at).reduce((product, ancestor) => product * lengthOf(ancestor, 'opacity'), ink[3]);
  const pairs = isSampled
    ? pixels.map((background) => ({ foreground: over([...ink.slice(0, 3), opacity], background), background }))
    : [styled];
  const [worst] = pairs.map((pair) => ({ ...pair, ratio: ratioOf(pair.foreground, pair.background) })).sort((a, b) => a.ratio - b.ratio);
  const size = lengthOf(at, 'font-size');
  const isLarge = size >= 24 || (size >= 18.66 && lengthOf(at, 'font-weight') >= 700);
  return { at, ...worst, isSampled, isLarge, needed: isLarge ? 3 : 4.5 };
}
