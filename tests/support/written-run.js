// Writes runs by hand, for contents that no honest recording would hold and sizes that would take long to record.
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
 * Writes and seals `runs/ID` under `cwd`, and returns its path. A step's `before` and `after` are
 * `{ text, shot }`; an exchange's `request` and `response` are its bodies, and `transcript` its messages.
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

/** A zstd frame of uncompressed blocks. */
export function zstd(content) {
  const [bytes, most] = [Buffer.from(content), 128 << 10];
  const parts = [Buffer.from('28b52ffd0038', 'hex')];
  for (let at = 0; at === 0 || at < bytes.length; at += most) {
    const [block, header] = [bytes.subarray(at, at + most), Buffer.alloc(3)];
    header.writeUIntLE((block.length << 3) | (at + most >= bytes.length), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}

/** A grey picture; `shade(x, y)` is from 0 to 255. */
export function png(width, height, shade = () => 255) {
  const number = (value) => Buffer.from(Uint32Array.of(value).buffer).swap32();
  const chunk = (name, ...parts) => {
    const content = Buffer.concat([Buffer.from(name), ...parts]);
    return Buffer.concat([number(content.length - 4), content, number(crc32(content))]);
  };
  // Each row starts with its filter type, 0.
  const rows = new Uint8Array((width + 1) * height).map((_, at) =>
    at % (width + 1) ? shade((at % (width + 1)) - 1, Math.floor(at / (width + 1))) : 0,
  );
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', number(width), number(height), Buffer.from([8, 0, 0, 0, 0])),
    chunk('IDAT', deflateSync(rows)),
    chunk('IEND'),
  ]);
}

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('\n', ' ');
