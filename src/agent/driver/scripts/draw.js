// Draws on a screenshot, so that the page itself is never marked.
/** @import { Box } from './types.js' */
import { areaOf, canvasOf, overlap } from './dom.js';

/** The colour of outlines and of their labels' backgrounds. */
const INK = '#d6006f';
/** The colour that masked areas are painted in. */
const MASK = '#44444c';
const LABEL_HEIGHT = 15;

/**
 * Paints over the masks and draws labelled outlines.
 * @param {Document} _page
 * @param {string} png The screenshot, in base64.
 * @param {Box} area The area that the screenshot shows, in the viewport's coordinates.
 * @param {Box[]} masks
 * @param {[label: string, box: Box][]} outlines
 * @returns {Promise<string>} The new picture, in base64.
 */
export async function drawOn(_page, png, area, masks, outlines) {
  const context = await canvasOf(png);
  const scale = context.canvas.width / area.width;
  context.setTransform(scale, 0, 0, scale, -area.x * scale, -area.y * scale);
  Object.assign(context, { font: 'bold 12px sans-serif', textBaseline: 'middle', strokeStyle: INK, fillStyle: MASK, lineWidth: 2 });
  for (const { x, y, width, height } of masks) context.fillRect(x - 1, y - 1, width + 2, height + 2);
  for (const [, { x, y, width, height }] of outlines) context.strokeRect(x - 1, y - 1, width + 2, height + 2);
  const taken = outlines.map(([, box]) => DOMRect.fromRect(box));
  for (const [label, box] of outlines) {
    const place = placeFor(context.measureText(label).width + 6, box, area, taken);
    // The label's box is added twice to double its weight, since covering a label is worse than covering an element.
    taken.push(place, place);
    context.fillStyle = INK;
    context.fillRect(place.x, place.y, place.width, place.height);
    context.fillStyle = 'white';
    context.fillText(label, place.x + 3, place.y + LABEL_HEIGHT / 2 + 1);
  }
  return context.canvas.toDataURL().replace(/^.*?,/, '');
}

/**
 * Chooses the side of a box on which its label overlaps the `taken` boxes least.
 * @param {number} width The label's width.
 * @param {Box} box
 * @param {Box} area The label must lie within this.
 * @param {DOMRect[]} taken
 */
function placeFor(width, box, area, taken) {
  const above = { x: box.x - 2, y: box.y - LABEL_HEIGHT };
  const right = { x: box.x + box.width, y: box.y };
  const left = { x: box.x - width, y: box.y };
  const below = { x: box.x - 2, y: box.y + box.height };
  const places = [above, right, left, below].map((corner) => {
    const x = Math.max(area.x, Math.min(corner.x, area.x + area.width - width));
    const y = Math.max(area.y, Math.min(corner.y, area.y + area.height - LABEL_HEIGHT));
    return new DOMRect(x, y, width, LABEL_HEIGHT);
  });
  const hiddenArea = (/** @type {DOMRect} */ place) => taken.reduce((sum, other) => sum + areaOf(overlap(place, other)), 0);
  // A later place wins only if it is better by more than one row of pixels.
  return places.reduce((best, place) => (hiddenArea(place) < hiddenArea(best) - width ? place : best));
}
