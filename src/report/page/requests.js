// Requests: as rows, as a table, and one at a time with headers and bodies.
/** @import { Body, Exchange, Row, JournalEntry, Run } from './types.js' */
import { loadBytes, loadJson } from './assets.js';
import { address, facts, h, inBytes, lasting, later, openDialog, quiet, someOf } from './dom.js';
import { searchableTable } from './table.js';

/** Gives each exchange its journal entry, and a row of its own to each entry that has no exchange. @param {Run} run */
export function joinJournal(run) {
  /** @param {Row | JournalEntry} item */
  const keyOf = ({ decision, method, url }) => `${decision} ${method} ${url}`;
  run.requests.forEach((row, line) => {
    row.line = line;
  });
  const waiting = Map.groupBy(
    run.requests.toSorted((a, b) => b.t - a.t),
    keyOf,
  );
  for (const entry of run.journal) {
    const row = waiting.get(keyOf(entry))?.pop();
    if (row) row.entry = entry;
    else run.requests.push({ ...entry, entry });
  }
  run.requests.sort((a, b) => a.t - b.t);
}

/** @param {Row} row */
export const isWrite = (row) => row.kind === 'write' && (row.decision === 'allowed' || row.decision === 'approved');
/** @param {Row} row */
export const isBlocked = (row) => row.decision === 'blocked';
/** @param {Row} row */
export const isDropped = (row) => row.decision === 'dropped';

/** @param {() => Run} currentRun */
export function requestTable(currentRun) {
  return searchableTable({
    id: 'requests',
    title: 'Requests',
    noun: 'request',
    columns: { step: 'Step', method: 'Method', address: 'Address', outcome: 'Status', type: 'Type', size: 'Size', time: 'Time' },
    filters: { All: (row) => !isDropped(row), Writes: isWrite, Blocked: isBlocked, Failed: (row) => !!row.failed, Dropped: isDropped },
    words: (/** @type {Row} */ row) => [row.method, row.url, row.status, row.decision, row.type, row.operation].join(' '),
    render: (row) => requestRow(currentRun(), row),
  });
}

/** @param {Run} run @param {Row} row */
export function requestRow(run, row) {
  const place = address(row.url);
  if (row.operation) place.append(h('span', 'operation', row.operation));
  return h(
    'button',
    { className: 'row request', onclick: () => openRequest(run, row) },
    h('span', 'step', row.step),
    h('span', row.kind === 'write' ? 'method write' : 'method', row.method),
    place,
    h('span', 'outcome', outcomeOf(row)),
    h('span', 'type', row.type?.replace(/^(text|application)\//, '')),
    h('span', 'size', row.size && inBytes(row.size)),
    h('span', 'time', row.ms && lasting(row.ms)),
  );
}

/** @param {Run} run @param {Row} row */
export function openRequest(run, row) {
  const { line, entry } = row;
  /** @type {Promise<Exchange | undefined>} */
  const loading =
    line === undefined
      ? Promise.resolve(undefined)
      : loadJson(run.exchanges[Math.floor(line / run.batch)]).then((batch) => batch[line % run.batch]);
  const dialog = openDialog(
    'drawer',
    h('span', '', h('span', 'method', row.method), outcomeOf(row)),
    h('p', 'code url', row.url),
    later(
      loading.then((exchange) => [
        facts([
          ['Decision', `${row.decision} ${row.kind}: ${(exchange ?? entry)?.reason}`],
          ['Rule', (exchange ?? entry)?.rule || null],
          ['Permission', entry?.permission],
          ['To allow it', entry?.remedy && h('code', 'remedy', entry.remedy)],
          ['Operation', row.operation],
          ['Error', exchange?.error],
          ['Answered by', exchange && [exchange.source, exchange.protocol, lasting(row.ms ?? 0)].filter(Boolean).join(' · ')],
          [
            'Step',
            row.step &&
              h(
                'a',
                {
                  href: `#step-${row.step}`,
                  onclick: () => {
                    dialog.close();
                  },
                },
                row.step,
              ),
          ],
        ]),
        ...(exchange ? exchangeParts(exchange, run.body_limit, row.type) : []),
      ]),
    ),
  );
}

/** @param {Row} row */
function outcomeOf(row) {
  if (isBlocked(row)) return h('span', 'pill bad', 'blocked');
  if (isDropped(row)) return h('span', 'pill', 'dropped');
  const word = row.status ?? (row.line === undefined ? row.decision : 'no reply');
  return h('span', row.failed ? 'pill warn' : isWrite(row) ? 'pill write' : 'status', word);
}

/** @param {Exchange} exchange @param {number} limit @param {string} [type] */
function exchangeParts(exchange, limit, type) {
  const cut = () => quiet(`Only the first ${inBytes(limit)} are in the report; webwitness export har has the rest.`);
  /** @param {string} title @param {Body | null | undefined} body @param {(bytes: Uint8Array) => Node} render */
  const bodyPart = (title, body, render) =>
    body &&
    (body.size || body.sha256 || body.omitted) &&
    h(
      'details',
      { open: true },
      h('summary', '', title, h('span', 'count', inBytes(body.size))),
      body.truncated && quiet('Only the start was recorded.'),
      body.sha256
        ? later(loadBytes(`body-${body.sha256}`).then((bytes) => [bytes.length > limit && cut(), render(bytes)]))
        : quiet(`Not recorded: ${body.omitted ?? 'it was empty'}`),
    );
  /** @param {string} title @param {[string, string][]} headers */
  const headersPart = (title, headers) =>
    headers.length && h('details', 'headers', h('summary', '', title, h('span', 'count', headers.length)), facts(headers));
  return [
    headersPart('Request headers', exchange.request_headers),
    bodyPart('Request body', exchange.request_body, bodyView),
    headersPart('Response headers', exchange.response_headers),
    bodyPart('Response body', exchange.response_body, (bytes) => bodyView(bytes, type)),
    bodyPart('Messages', exchange.messages, socketView),
  ];
}

/** SVG and HTML are shown as text, like everything that could hold a script. @param {Uint8Array} bytes */
function bodyView(bytes, type = '') {
  if (/^image\/(png|jpeg|gif|webp|avif|bmp|x-icon|vnd\.microsoft\.icon)$/.test(type)) {
    return h('img', {
      alt: 'The image',
      src: `data:${type};base64,${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''))}`,
    });
  }
  if (!bytes.subarray(0, 1000).includes(0)) return h('pre', '', indented(new TextDecoder().decode(bytes)));
  const start = Array.from(bytes.subarray(0, 256), (byte) => byte.toString(16).padStart(2, '0')).join(' ');
  return h('pre', '', `${start}${bytes.length > 256 ? ' …' : ''}`);
}

/** @param {Uint8Array} bytes */
function socketView(bytes) {
  // The last line is empty, or was cut.
  const messages = new TextDecoder()
    .decode(bytes)
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  return someOf(messages, 50, ({ ms, from_client, text, base64, blocked }) =>
    h(
      'pre',
      blocked ? 'bad' : '',
      h('span', 'quiet', `${blocked ? 'blocked' : from_client ? 'sent' : 'received'} at ${lasting(ms)}  `),
      text ?? `base64 ${base64}`,
    ),
  );
}

/** Lays JSON out token by token, since printing its parsed value would round long numbers. @param {string} text */
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.min(depth, 20))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]|\s+/g, (token) => {
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') return (depth--, newLine() + token);
    else if (token !== ',') return token === ':' ? ': ' : token.trim();
    return token + newLine();
  });
}
