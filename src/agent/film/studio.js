// Draws the frames of one scene of a run's video on canvases, and encodes them as VP9 with WebCodecs. It runs in a
// browser tab that `film.rs` opens.

/**
 * @typedef {{ x: number, y: number, width: number, height: number }} Area
 * @typedef {{ is_bad: boolean, label: string, text: string }} Callout
 * @typedef {object} Still
 * @property {string} caption
 * @property {string} detail
 * @property {number} progress The position of the progress bar, from 0 to 1.
 * @property {[Area, { width: number, height: number }] | null} mark The box of the element acted on, and the viewport
 *   that it was measured in.
 * @property {Callout[]} callouts
 * @property {string[]} lines These are shown if there is no screenshot.
 * @typedef {OffscreenCanvasRenderingContext2D} Pen
 */

const BAR_HEIGHT = 96;
const CALLOUT_HEIGHT = 46;
const MARGIN = 24;
const COLOURS = { page: '#0e1116', bar: '#171b22', ink: '#ffffff', soft: '#b4bdca', accent: '#2456d6', bad: '#c4232e', mark: '#e1146e' };
const SANS = 'system-ui, "Liberation Sans", sans-serif';
const MONO = 'Menlo, "Liberation Mono", monospace';
/** These VP9 quantizers are tried in turn, from one that keeps text sharp to the coarsest that there is. */
const QUANTIZERS = [20, 32, 44, 54, 63];

/**
 * Encodes one frame for each still, at the best quality that fits in `maxBytes`. If the coarsest quantizer is not
 * enough, it blurs the frames a few times, and then returns them whatever their size.
 * @param {Still[]} stills
 * @param {(string | null)[]} pictures The screenshot for each still, in base64.
 * @param {[width: number, height: number]} size
 * @param {number} maxBytes
 */
export async function encodeScene(stills, pictures, [width, height], maxBytes) {
  const MAX_BLURS = 5;
  const pens = [];
  for (const [index, still] of stills.entries()) {
    const picture = await decodePicture(pictures[index]);
    pens.push(drawStill(still, picture, width, height));
  }
  const coarsest = QUANTIZERS.length - 1;
  for (let attempt = 0; ; attempt++) {
    const chunks = await encodeFrames(pens, QUANTIZERS[Math.min(attempt, coarsest)]);
    const totalBytes = chunks.reduce((sum, { bytes }) => sum + bytes.length, 0);
    if (totalBytes <= maxBytes || attempt >= coarsest + MAX_BLURS) {
      return chunks.map(({ bytes, is_key }) => ({ base64: base64Of(bytes), is_key }));
    }
    if (attempt >= coarsest) pens.forEach(soften);
  }
}

/**
 * Blurs all but the caption bar, so that a noisy picture compresses better.
 * @param {Pen} pen
 */
function soften(pen) {
  const { width, height } = pen.canvas;
  pen.filter = 'blur(1px)';
  pen.drawImage(pen.canvas, 0, 0, width, height - BAR_HEIGHT, 0, 0, width, height - BAR_HEIGHT);
}

/** @param {Uint8Array} bytes */
function base64Of(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}

/**
 * Decodes a PNG. The result is null if there is none, or if it cannot be decoded.
 * @param {string | null} png The picture, in base64.
 */
function decodePicture(png) {
  if (!png) return null;
  const bytes = Uint8Array.from(atob(png), (character) => character.charCodeAt(0));
  return createImageBitmap(new Blob([bytes])).catch(() => null);
}

/**
 * Encodes each canvas as one frame, the first as a key frame. A higher quantizer gives smaller, coarser frames.
 * @param {Pen[]} pens
 * @param {number} quantizer
 */
async function encodeFrames(pens, quantizer) {
  /** @type {{ bytes: Uint8Array, is_key: boolean }[]} */
  const chunks = [];
  const encoder = new VideoEncoder({
    output(chunk) {
      const bytes = new Uint8Array(chunk.byteLength);
      chunk.copyTo(bytes);
      chunks.push({ bytes, is_key: chunk.type === 'key' });
    },
    // An error needs no handling here, since `flush` rejects with it too.
    error() {},
  });
  const { width, height } = pens[0].canvas;
  // The codec string means VP9 profile 0, level 4.0, with 8 bits per channel.
  encoder.configure({ codec: 'vp09.00.40.08', width, height, bitrateMode: 'quantizer', contentHint: 'text' });
  for (const [index, { canvas }] of pens.entries()) {
    // The timestamps, in microseconds, only need to increase. Rust sets the real ones when it writes the file.
    const frame = new VideoFrame(canvas, { timestamp: index * 1e6, alpha: 'discard' });
    encoder.encode(frame, /** @type {VideoEncoderEncodeOptions} */ ({ keyFrame: index === 0, vp9: { quantizer } }));
    frame.close();
  }
  await encoder.flush();
  encoder.close();
  return chunks;
}

/**
 * Draws one frame on a new canvas: the screenshot or the lines of text, the callouts, and the caption bar.
 * @param {Still} still
 * @param {ImageBitmap | null} picture
 * @param {number} width
 * @param {number} height
 */
function drawStill({ caption, detail, progress, mark, callouts, lines }, picture, width, height) {
  const pen = /** @type {Pen} */ (new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true }));
  const stage = { x: 0, y: 0, width, height: height - BAR_HEIGHT };
  paint(pen, COLOURS.page, stage);
  if (picture) drawPicture(pen, picture, mark, stage);
  else lines.forEach((line, index) => write(pen, line, `19px ${MONO}`, COLOURS.ink, 2 * MARGIN, 64 + 29 * index));
  callouts.forEach(({ is_bad, label, text }, index) => {
    const y = stage.height - CALLOUT_HEIGHT * (callouts.length - index);
    paint(pen, is_bad ? COLOURS.bad : COLOURS.accent, { x: 0, y, width, height: CALLOUT_HEIGHT });
    write(pen, label, `bold 21px ${SANS}`, COLOURS.ink, MARGIN, y + 31);
    write(pen, text, `20px ${SANS}`, COLOURS.ink, MARGIN + 126, y + 31);
  });
  paint(pen, COLOURS.bar, { x: 0, y: stage.height, width, height: BAR_HEIGHT });
  paint(pen, COLOURS.soft, { x: 0, y: stage.height, width: width * progress, height: 4 });
  write(pen, caption, `bold 30px ${SANS}`, COLOURS.ink, MARGIN, stage.height + 46);
  write(pen, detail, `19px ${SANS}`, COLOURS.soft, MARGIN, stage.height + 78);
  return pen;
}

/**
 * Draws the screenshot scaled to fit and centred in `stage`, and outlines the element that `mark` gives.
 * @param {Pen} pen
 * @param {ImageBitmap} picture
 * @param {Still['mark']} mark
 * @param {Area} stage
 */
function drawPicture(pen, picture, mark, stage) {
  const scale = Math.min(stage.width / picture.width, stage.height / picture.height);
  const width = picture.width * scale;
  const height = picture.height * scale;
  const left = Math.round((stage.width - width) / 2);
  const top = Math.round((stage.height - height) / 2);
  pen.imageSmoothingQuality = 'high';
  pen.drawImage(picture, left, top, width, height);
  if (!mark) return;

  const [box, viewport] = mark;
  const ratio = width / viewport.width;
  pen.roundRect(left + box.x * ratio - 5, top + box.y * ratio - 5, box.width * ratio + 10, box.height * ratio + 10, 6);
  // A wide, faint stroke makes a glow round the solid one.
  pen.strokeStyle = `${COLOURS.mark}44`;
  pen.lineWidth = 16;
  pen.stroke();
  pen.strokeStyle = COLOURS.mark;
  pen.lineWidth = 4;
  pen.stroke();
}

/**
 * @param {Pen} pen
 * @param {string} fillStyle
 * @param {Area} area
 */
function paint(pen, fillStyle, { x, y, width, height }) {
  pen.fillStyle = fillStyle;
  pen.fillRect(x, y, width, height);
}

/**
 * Writes one line of text, cut short with an ellipsis at the right margin.
 * @param {Pen} pen
 * @param {string} text
 * @param {string} font
 * @param {string} fillStyle
 * @param {number} x
 * @param {number} y
 */
function write(pen, text, font, fillStyle, x, y) {
  pen.font = font;
  pen.fillStyle = fillStyle;
  const letters = [...text];
  while (x + pen.measureText(letters.join('')).width > pen.canvas.width - MARGIN) letters.splice(-2, 2, '…');
  pen.fillText(letters.join(''), x, y);
}
