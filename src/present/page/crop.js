// Pictures of one change: a part of a screenshot or, for what was off screen, a drawing from the page's layout.
/** @import { Drawn, RecordedPage } from './recorded-page.js' */
/** @import { Box, PageKeys } from './types.js' */
/** @import { Size } from './frame.js' */
import { loadScreenshot } from './assets.js';
import { h } from './dom.js';
import { placed } from './frame.js';
import { loadPage } from './recorded-page.js';

/** A crop shows this many CSS pixels on each side of the element, and is never smaller than `MIN_CROP`. */
const MARGIN = 48;
const MIN_CROP = { width: 440, height: 140 };
/** Of a larger element, a drawing shows only the start. */
const MAX_DRAWING = { width: 1400, height: 700 };
/** Drawings have this many pixels to a CSS pixel. */
const DRAWING_SCALE = 2;

/**
 * Crops a screenshot to an element. With none, it shows all of it.
 * @param {string} key
 * @param {Box | undefined} element
 * @param {Box[]} boxes are outlined
 * @param {Size | undefined} viewport
 */
export async function croppedShot(key, element, boxes, viewport) {
  const image = await loadScreenshot(key);
  const screen = viewport ?? { width: image.naturalWidth, height: image.naturalHeight };
  const area = element ? keptWithin(around(element), screen) : { x: 0, y: 0, ...screen };
  const scale = image.naturalWidth / screen.width;
  const canvas = h('canvas', { width: area.width * scale, height: area.height * scale });
  canvas.getContext('2d')?.drawImage(image, -area.x * scale, -area.y * scale);
  return outlined(canvas, area, boxes);
}

/**
 * Draws the backgrounds, the borders and the texts around an element.
 * @param {PageKeys} keys
 * @param {Box} element
 * @param {Box[]} boxes are outlined
 */
export async function drawnPart(keys, element, boxes) {
  const page = await loadPage(keys);
  const wanted = around(element);
  const area = { ...wanted, width: Math.min(wanted.width, MAX_DRAWING.width), height: Math.min(wanted.height, MAX_DRAWING.height) };
  const canvas = h('canvas', { width: area.width * DRAWING_SCALE, height: area.height * DRAWING_SCALE });
  const context = canvas.getContext('2d');
  if (!context || !page.drawn.length) throw new Error('There is no layout to draw it from.');
  context.fillStyle = '#fff';
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.setTransform(DRAWING_SCALE, 0, 0, DRAWING_SCALE, -area.x * DRAWING_SCALE, -area.y * DRAWING_SCALE);
  for (const drawn of boxesAround(page, area, element)) paint(context, drawn);
  return outlined(canvas, area, boxes);
}

/** @param {Box} box */
function around({ x, y, width, height }) {
  const size = { width: Math.max(width + 2 * MARGIN, MIN_CROP.width), height: Math.max(height + 2 * MARGIN, MIN_CROP.height) };
  return { x: Math.round(x + (width - size.width) / 2), y: Math.round(y + (height - size.height) / 2), ...size };
}

/**
 * Moves an area onto the screen, and shrinks it only if it does not fit.
 * @param {Box} area
 * @param {Size} screen
 */
function keptWithin(area, screen) {
  const width = Math.min(area.width, screen.width);
  const height = Math.min(area.height, screen.height);
  return {
    x: Math.max(0, Math.min(area.x, screen.width - width)),
    y: Math.max(0, Math.min(area.y, screen.height - height)),
    width,
    height,
  };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Box} area the part of the page that the canvas shows
 * @param {Box[]} boxes
 */
function outlined(canvas, area, boxes) {
  const inArea = boxes.filter((box) => overlap(box, area)).map((box) => ({ ...box, x: box.x - area.x, y: box.y - area.y }));
  const frame = h(
    'div',
    'frame crop',
    canvas,
    inArea.map((box) => placed(h('div', 'outline'), box, area)),
  );
  frame.style.setProperty('--aspect', String(area.width / area.height));
  frame.style.setProperty('--width', `${area.width}px`);
  return frame;
}

/**
 * @param {Box} a
 * @param {Box} b
 */
function overlap(a, b) {
  return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;
}

/**
 * Lists what to paint in an area. If the element is out of view in a box that scrolls, what lies over that place is left out.
 * @param {RecordedPage} page
 * @param {Box} area
 * @param {Box} target
 */
function boxesAround(page, area, target) {
  const near = page.drawn.filter(({ box, style }) => overlap(box, area) && style.visibility === 'visible' && style.opacity !== '0');
  /** @param {Drawn} drawn */
  const scrollerOf = (drawn) => {
    let ancestor = drawn.parent;
    while (ancestor && (!/auto|scroll/.test(ancestor.style.overflow) || overlap(ancestor.box, drawn.box))) ancestor = ancestor.parent;
    return ancestor;
  };
  const element = near.findLast(({ box }) => Math.abs(box.x - target.x) < 1 && Math.abs(box.y - target.y) < 1);
  const scroller = element && scrollerOf(element);
  return near.filter((drawn) => !scroller || scrollerOf(drawn) === scroller).sort((a, b) => a.paintOrder - b.paintOrder);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Drawn} drawn
 */
function paint(context, { box, style, isText, node }) {
  if (isText) {
    context.fillStyle = style.color;
    context.font = `${style['font-weight'] ?? 400} ${style['font-size']} ${style['font-family']}`;
    paintText(context, node.text, box, 1.25 * parseFloat(style['font-size']));
    return;
  }
  const isPicture = ['img', 'svg', 'canvas', 'video'].includes(node.tag);
  context.fillStyle = 'transparent';
  context.fillStyle = isPicture ? '#8883' : style['background-color'];
  context.beginPath();
  context.roundRect(box.x, box.y, box.width, box.height, Math.max(0, parseFloat(style['border-radius']) || 0));
  context.fill();
  // Only a border that is alike on all sides is drawn.
  const width = Number(style['border-width']?.replace(/px$/, ''));
  if (width > 0) {
    context.lineWidth = width;
    context.strokeStyle = style['border-color'];
    context.stroke();
  }
}

/**
 * Writes a text into its box, and wraps it if the box has room for several lines.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {Box} box
 * @param {number} lineHeight
 */
function paintText(context, text, box, lineHeight) {
  const lines = [''];
  for (const word of text.split(' ')) {
    const longer = `${lines.at(-1)} ${word}`.trim();
    const isFull = box.height > 1.5 * lineHeight && context.measureText(longer).width > box.width;
    if (isFull) lines.push(word);
    else lines[lines.length - 1] = longer;
  }
  context.textBaseline = 'middle';
  for (const [index, line] of lines.entries())
    context.fillText(line, box.x, box.y + ((index + 0.5) * box.height) / lines.length, box.width);
}
