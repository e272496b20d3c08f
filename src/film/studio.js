// Draws a scene's frames, and encodes them.

/**
 * @typedef {{ x: number, y: number, width: number, height: number }} Area
 * @typedef {{ is_bad: boolean, label: string, text: string }} Callout
 * @typedef {object} Still
 * @property {string} caption
 * @property {string} detail
 * @property {number} progress from 0 to 1
 * @property {[Area, { width: number, height: number }] | null} mark the acted-on element, and the viewport that it is measured in
 * @property {Callout[]} callouts
 * @property {string[]} lines shown where there is no screenshot
 * @typedef {OffscreenCanvasRenderingContext2D} Pen
 */

const [BAR, MARGIN, CALLOUT] = [96, 24, 46];
const COLOURS = { page: '#0e1116', bar: '#171b22', ink: '#ffffff', soft: '#b4bdca', accent: '#2456d6', bad: '#c4232e', mark: '#e1146e' };
const [SANS, MONO] = ['system-ui, "Liberation Sans", sans-serif', 'Menlo, "Liberation Mono", monospace'];
/** VP9's quantizers, from sharp text to the smallest that it can do. */
const QUANTIZERS = [20, 32, 44, 54, 63];

/** @param {Still[]} stills @param {(string | null)[]} pictures in base64 @param {number[]} size @param {number} maxBytes */
export async function encodeScene(stills, pictures, [width, height], maxBytes) {
  const pens = [];
  for (const [index, still] of stills.entries()) pens.push(drawn(still, await decoded(pictures[index]), width, height));
  for (let attempt = 0; ; attempt++) {
    const chunks = await encoded(pens, QUANTIZERS[Math.min(attempt, QUANTIZERS.length - 1)]);
    const fits = chunks.reduce((sum, { bytes }) => sum + bytes.length, 0) <= maxBytes;
    if (fits || attempt > QUANTIZERS.length + 3) return chunks.map(({ bytes, is_key }) => ({ base64: base64Of(bytes), is_key }));
    if (attempt >= QUANTIZERS.length - 1) pens.forEach(soften);
  }
}

/** For a picture that is all noise. @param {Pen} pen */
function soften(pen) {
  const { width, height } = pen.canvas;
  pen.filter = 'blur(1px)';
  pen.drawImage(pen.canvas, 0, 0, width, height - BAR, 0, 0, width, height - BAR);
}

/** @param {Uint8Array} bytes */
function base64Of(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}

/** @param {string | null} png */
function decoded(png) {
  return png ? createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))])).catch(() => null) : null;
}

/** @param {Pen[]} pens @param {number} quantizer */
async function encoded(pens, quantizer) {
  /** @type {{ bytes: Uint8Array, is_key: boolean }[]} */
  const chunks = [];
  const encoder = new VideoEncoder({
    output(chunk) {
      chunks.push({ bytes: new Uint8Array(chunk.byteLength), is_key: chunk.type === 'key' });
      chunk.copyTo(chunks[chunks.length - 1].bytes);
    },
    // `flush` rejects with it too.
    error() {},
  });
  const { width, height } = pens[0].canvas;
  encoder.configure({ codec: 'vp09.00.40.08', width, height, bitrateMode: 'quantizer', contentHint: 'text' });
  for (const [index, { canvas }] of pens.entries()) {
    const frame = new VideoFrame(canvas, { timestamp: index * 1e6, alpha: 'discard' });
    encoder.encode(frame, /** @type {VideoEncoderEncodeOptions} */ ({ keyFrame: index === 0, vp9: { quantizer } }));
    frame.close();
  }
  await encoder.flush();
  encoder.close();
  return chunks;
}

/** @param {Still} still @param {ImageBitmap | null} picture @param {number} width @param {number} height */
function drawn({ caption, detail, progress, mark, callouts, lines }, picture, width, height) {
  const pen = /** @type {Pen} */ (new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true }));
  const stage = { x: 0, y: 0, width, height: height - BAR };
  paint(pen, COLOURS.page, stage);
  if (picture) drawPicture(pen, picture, mark, stage);
  else lines.forEach((line, index) => write(pen, line, `19px ${MONO}`, COLOURS.ink, 2 * MARGIN, 64 + 29 * index));
  callouts.forEach(({ is_bad, label, text }, index) => {
    const y = stage.height - CALLOUT * (callouts.length - index);
    paint(pen, is_bad ? COLOURS.bad : COLOURS.accent, { x: 0, y, width, height: CALLOUT });
    write(pen, label, `bold 21px ${SANS}`, COLOURS.ink, MARGIN, y + 31);
    write(pen, text, `20px ${SANS}`, COLOURS.ink, MARGIN + 126, y + 31);
  });
  paint(pen, COLOURS.bar, { x: 0, y: stage.height, width, height: BAR });
  paint(pen, COLOURS.soft, { x: 0, y: stage.height, width: width * progress, height: 4 });
  write(pen, caption, `bold 30px ${SANS}`, COLOURS.ink, MARGIN, stage.height + 46);
  write(pen, detail, `19px ${SANS}`, COLOURS.soft, MARGIN, stage.height + 78);
  return pen;
}

/** @param {Pen} pen @param {ImageBitmap} picture @param {Still['mark']} mark @param {Area} stage */
function drawPicture(pen, picture, mark, stage) {
  const scale = Math.min(stage.width / picture.width, stage.height / picture.height);
  const [width, height] = [picture.width * scale, picture.height * scale];
  const [left, top] = [Math.round((stage.width - width) / 2), Math.round((stage.height - height) / 2)];
  pen.imageSmoothingQuality = 'high';
  pen.drawImage(picture, left, top, width, height);
  if (!mark) return;
  const [box, ratio] = [mark[0], width / mark[1].width];
  pen.roundRect(left + box.x * ratio - 5, top + box.y * ratio - 5, box.width * ratio + 10, box.height * ratio + 10, 6);
  Object.assign(pen, { strokeStyle: `${COLOURS.mark}44`, lineWidth: 16 }).stroke();
  Object.assign(pen, { strokeStyle: COLOURS.mark, lineWidth: 4 }).stroke();
}

/** @param {Pen} pen @param {string} fillStyle @param {Area} area */
function paint(pen, fillStyle, { x, y, width, height }) {
  Object.assign(pen, { fillStyle }).fillRect(x, y, width, height);
}

/** One line, cut at the margin. @param {Pen} pen @param {string} text @param {string} font @param {string} fillStyle @param {number} x @param {number} y */
function write(pen, text, font, fillStyle, x, y) {
  Object.assign(pen, { font, fillStyle });
  const letters = [...text];
  while (x + pen.measureText(letters.join('')).width > pen.canvas.width - MARGIN) letters.splice(-2, 2, '…');
  pen.fillText(letters.join(''), x, y);
}
