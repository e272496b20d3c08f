// Writes run directories directly, for content that a real recording would never have, or would take too long to
// produce.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';

export const sha256 = (content) => createHash('sha256').update(content).digest('hex');

/** Every file under `dir`, as sorted relative paths. */
export const filesIn = (dir) =>
  readdirSync(dir, { recursive: true })
    .filter((path) => statSync(join(dir, path)).isFile())
    .sort();

/**
 * Writes `runs/ID` under `cwd`, with its checksums, and returns its path. A step's `before` and `after` are
 * `{ text, dom, shot }`: the page's text or its whole HTML, and a PNG. In `network`, `request` and `response` are
 * bodies, and `transcript` is a list of socket messages.
 */
export function writeRun(cwd, id, { manifest, tests = [], steps = [], network = [], guard = [], console = [], output } = {}) {
  const dir = join(cwd, 'runs', id);
  const put = (path, content) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
    return path;
  };
  const t = Date.parse('2026-07-04T09:30:00Z');
  const putLines = (name, lines) =>
    put(name, lines.map((line, index) => `${JSON.stringify({ run: id, t: t + index, step: null, ...line })}\n`).join(''));
  const capture = (name, state) =>
    state && {
      screenshot: put(`steps/${name}.png`, state.shot ?? png(64, 36)),
      dom: put(
        `steps/${name}.html`,
        state.dom ?? `<html>\n  <body>\n    <p>\n      ${escaped(state.text ?? '')}\n    </p>\n  </body>\n</html>\n`,
      ),
    };
  const body = (content) => {
    if (content === undefined) return null;
    put(`bodies/${sha256(content)}.zst`, zstd(content));
    return { sha256: sha256(content), size: Buffer.byteLength(content) };
  };
  put(
    'run.json',
    JSON.stringify({
      format: 1,
      id,
      command: ['npm', 'test'],
      started: new Date(t).toJSON(),
      ended: new Date(t + 5000).toJSON(),
      status: 'passed',
      exit_code: 0,
      ...manifest,
    }),
  );
  putLines(
    'steps.jsonl',
    steps.map(({ before = {}, after = {}, ...step }, index) => ({
      step: index + 1,
      action: 'click',
      label: `click ${index + 1}`,
      tab: 1,
      url: 'http://shop.test/',
      ...step,
      before: capture(`${index + 1}.before`, before),
      after: capture(`${index + 1}.after`, after),
    })),
  );
  putLines(
    'network.jsonl',
    network.map(({ request, response, transcript, type = 'text/plain', ...exchange }) => ({
      method: 'GET',
      url: 'http://shop.test/',
      host: 'shop.test',
      status: 200,
      kind: 'read',
      decision: 'allowed',
      reason: 'a read',
      response_headers: [['content-type', type]],
      request_body: body(request),
      response_body: body(response),
      messages: body(transcript?.map((message) => `${JSON.stringify(message)}\n`).join('')),
      ...exchange,
    })),
  );
  putLines('guard.jsonl', guard);
  if (output) putLines('output.jsonl', output);
  if (tests.length)
    putLines(
      'tests.jsonl',
      tests.map((test, index) => ({
        test: index,
        file: 'shop.spec.js',
        attempt: 1,
        outcome: 'passed',
        worker: 1,
        ended: t + 5000,
        ...test,
      })),
    );
  putLines(
    'console.jsonl',
    console.map((message) => ({ kind: 'console', level: 'log', ...message })),
  );
  put(
    'SHA256SUMS',
    filesIn(dir)
      .map((path) => `${sha256(readFileSync(join(dir, path)))}  ${path}\n`)
      .join(''),
  );
  return dir;
}

/** Wraps `content` in a zstd frame of uncompressed blocks. */
export function zstd(content) {
  const [bytes, blockSize] = [Buffer.from(content), 128 << 10];
  // The magic number, a frame header with no flags, and a window of 128 KiB.
  const parts = [Buffer.from('28b52ffd0038', 'hex')];
  for (let at = 0; at === 0 || at < bytes.length; at += blockSize) {
    const [block, header] = [bytes.subarray(at, at + blockSize), Buffer.alloc(3)];
    // Bit 0 marks the last block, bits 1 and 2 are the type (0 is raw), and the rest is the size.
    header.writeUIntLE((block.length << 3) | (at + blockSize >= bytes.length), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}

/** Encodes a greyscale PNG. `shade(x, y)` returns a pixel's brightness, from 0 to 255. */
export function png(width, height, shade = () => 255) {
  const uint32BE = (value) => Buffer.from(Uint32Array.of(value).buffer).swap32();
  const chunk = (name, ...parts) => {
    const content = Buffer.concat([Buffer.from(name), ...parts]);
    return Buffer.concat([uint32BE(content.length - 4), content, uint32BE(crc32(content))]);
  };
  // Each row starts with its filter type, 0.
  const rows = new Uint8Array((width + 1) * height).map((_, at) =>
    at % (width + 1) ? shade((at % (width + 1)) - 1, Math.floor(at / (width + 1))) : 0,
  );
  return Buffer.concat([
    // The PNG signature. The five bytes that end IHDR mean 8-bit greyscale, not interlaced.
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', uint32BE(width), uint32BE(height), Buffer.from([8, 0, 0, 0, 0])),
    chunk('IDAT', deflateSync(rows)),
    chunk('IEND'),
  ]);
}

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('\n', ' ');
