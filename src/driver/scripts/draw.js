// Draws on a screenshot, so that the page itself is never marked.
/** @import { Box } from './types.js' */
import { canvasOf, overlap } from './dom.js';

const INK = '#d6006f';
const MASK = '#44444c';
const LABEL_HEIGHT = 15;

/**
 * @param {Document} _page @param {string} png @param {Box} area the part of the viewport's plane that it shows
 * @param {Box[]} masks @param {[string, Box][]} outlines @returns {Promise<string>}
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
    // Twice, since a label over a label loses more than one over an element.
    taken.push(place, place);
    context.fillStyle = INK;
    context.fillRect(place.x, place.y, place.width, place.height);
    context.fillStyle = 'white';
    context.fillText(label, place.x + 3, place.y + LABEL_HEIGHT / 2 + 1);
  }
  return context.canvas.toDataURL().replace(/^.*?,/, '');
}

/** Where a label touches its box and hides least. @param {number} width @param {Box} box @param {Box} area @param {DOMRect[]} taken */
function placeFor(width, { x, y, width: across, height: down }, area, taken) {
  const corners = [
    [x - 2, y - LABEL_HEIGHT],
    [x + across, y],
    [x - width, y],
    [x - 2, y + down],
  ];
  const places = corners.map(
    ([left, top]) =>
      new DOMRect(
        Math.max(area.x, Math.min(left, area.x + area.width - width)),
        Math.max(area.y, Math.min(top, area.y + area.height - LABEL_HEIGHT)),
        width,
        LABEL_HEIGHT,
      ),
  );
  const hidden = (/** @type {DOMRect} */ place) =>
    taken.map((other) => overlap(place, other)).reduce((sum, part) => sum + part.width * part.height, 0);
  return places.reduce((best, place) => (hidden(place) < hidden(best) - width ? place : best));
}
