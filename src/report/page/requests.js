// Requests: as rows, as a table, and one at a time with headers and bodies.
/** @import { Body, Exchange, Row, Run } from './types.js' */
import { loadBytes, loadJson } from './assets.js';
import { bodyView, indented, socketView } from './bodies.js';
import { curlCommand, headerOf } from './curl.js';
import { openDialog } from './dialog.js';
import { address, copyButton, facts, fill, h, inBytes, lasting, later, quiet } from './dom.js';
import { searchableTable } from './table.js';

/** Gives each exchange its journal entry and its place in the waterfall, and a row to each entry that has no exchange. @param {Run} run */
export function joinJournal(run) {
  run.requests.forEach((row, line) => {
    row.line = line;
  });
  for (const entry of run.journal) {
    if (entry.line === null) run.requests.push(rowOf(run, entry));
    else run.requests[entry.line].entry = entry;
  }
  run.requests.sort((a, b) => a.t - b.t);
  for (const rows of Map.groupBy(run.requests, ({ step }) => step).values()) {
    // A socket or a stream would squeeze all the others to nothing.
    const ended = rows.filter(({ status, type }) => status && status !== 101 && type !== 'text/event-stream');
    const end = ended.reduce((last, { t, ms = 0 }) => Math.max(last, t + ms), rows[rows.length - 1].t + 1);
    for (const row of rows) row.span = [rows[0].t, end - rows[0].t];
  }
}

/** The row that a finding or a journal entry is about. @param {Run} run @param {{ line: number | null }} item @returns {Row} */
export function rowOf(run, item) {
  const entry = /** @type {Run['journal'][0]} */ (item);
  return (item.line !== null && run.requests.find(({ line }) => line === item.line)) || { ...entry, line: undefined, failed: null, entry };
}

/** @param {Run} run @param {number} line @returns {Promise<Exchange>} */
export const loadExchange = async (run, line) => (await loadJson(run.exchanges[Math.floor(line / run.batch)]))[line % run.batch];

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
    columns: {
      step: 'Step',
      method: 'Method',
      address: 'Address',
      outcome: 'Status',
      type: 'Type',
      size: 'Size',
      time: 'Time',
      waterfall: 'Within its step',
    },
    filters: { All: (row) => !isDropped(row), Writes: isWrite, Blocked: isBlocked, Failed: (row) => !!row.failed, Dropped: isDropped },
    words: (/** @type {Row} */ row) => [row.method, row.url, row.status, row.decision, row.type, row.operation, row.entry?.sent].join(' '),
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
    waterfall(row),
  );
}

/** A bar that is pale while the request waits, and solid while its answer comes. @param {Row} row */
function waterfall({ t, ms = 0, wait_ms, status, span: [start, length] = [t, 1] }) {
  const [bar, share] = [h('span'), (/** @type {number} */ part) => `${Math.min(100, (100 * part) / length)}%`];
  Object.assign(bar.style, { marginLeft: share(t - start), width: share(ms) });
  bar.style.setProperty('--waiting', `${status && ms ? (100 * (wait_ms ?? 0)) / ms : 100}%`);
  return h('span', { className: 'waterfall', title: `began after ${lasting(t - start)}, took ${lasting(ms)}` }, bar);
}

/** @param {Run} run @param {Row} row */
export function openRequest(run, row) {
  const { line, entry } = row;
  const details = async () => {
    const exchange = line === undefined ? undefined : await loadExchange(run, line);
    const outcome = row.failed ?? entry?.outcome;
    return [
      facts([
        ['Outcome', outcome && h('span', row.failed ? 'failure' : '', outcome)],
        ['Decision', `${row.decision} ${row.kind}: ${(exchange ?? entry)?.reason}`],
        ['Rule', (exchange ?? entry)?.rule || null],
        ['Permission', entry?.permission],
        ['To allow it', entry?.remedy && h('code', 'remedy', entry.remedy)],
        ['Operation', row.operation],
        ['Error', outcome ? null : exchange?.error],
        ['Answered by', exchange?.status && [exchange.source, exchange.protocol, lasting(row.ms ?? 0)].filter(Boolean).join(' · ')],
        ['Step', row.step && h('a', { href: `#step-${row.step}` }, `Step ${row.step}`)],
      ]),
      entry?.message && h('details', { open: true }, h('summary', '', 'Message'), h('pre', '', indented(entry.message))),
      ...(exchange ? [curlView(exchange, run.body_limit), ...exchangeParts(exchange, run.body_limit)] : []),
    ];
  };
  openDialog('drawer', h('span', '', h('span', 'method', row.method), outcomeOf(row)), h('p', 'code url', row.url), later(details()));
}

/** @param {Row} row */
function outcomeOf(row) {
  if (isBlocked(row)) return h('span', 'pill bad', 'blocked');
  if (isDropped(row)) return h('span', 'pill', 'dropped');
  const hasBrokenOff = row.failed && row.status && row.status < 400;
  const word = hasBrokenOff ? 'broke off' : (row.status ?? (row.line === undefined ? row.decision : 'no reply'));
  return h('span', row.failed ? `pill ${isWrite(row) ? 'bad' : 'warn'}` : isWrite(row) ? 'pill write' : 'status', word);
}

/** @param {Exchange} exchange @param {number} limit */
function curlView(exchange, limit) {
  const [shown, body] = [h('div'), exchange.request_body];
  const command = async () => {
    const bytes = body?.sha256 && !body.truncated ? await loadBytes(`body-${body.sha256}`).catch(() => undefined) : undefined;
    const text = await curlCommand(exchange, bytes && bytes.length <= limit ? bytes : undefined);
    fill(shown, h('pre', 'remedy', text), quiet('It is sent unguarded. Put back what is REDACTED, and supply any file after @.'));
    return text;
  };
  return /^https?:/.test(exchange.url) && h('div', 'curl', copyButton('Copy as curl', command), shown);
}

/** @param {Exchange} exchange @param {number} limit */
function exchangeParts({ request_headers, request_body, response_headers, response_body, messages }, limit) {
  const cut = () => quiet(`Only the first ${inBytes(limit)} are in the report; webwitness export har has the rest.`);
  /** @param {string} title @param {Body | null | undefined} body @param {(bytes: Uint8Array<ArrayBuffer>) => Node | Promise<Node>} render */
  const bodyPart = (title, body, render) =>
    body &&
    (body.size || body.sha256 || body.omitted) &&
    h(
      'details',
      { open: true },
      h('summary', '', title, h('span', 'count', inBytes(body.size))),
      body.truncated && quiet('Only the start was recorded.'),
      body.sha256
        ? later(loadBytes(`body-${body.sha256}`).then(async (bytes) => [bytes.length > limit && cut(), await render(bytes)]))
        : quiet(`Not recorded: ${body.omitted ?? 'it was empty'}`),
    );
  /** @param {string} title @param {[string, string][]} headers */
  const headersPart = (title, headers) =>
    headers.length && h('details', 'headers', h('summary', '', title, h('span', 'count', headers.length)), facts(headers));
  return [
    headersPart('Request headers', request_headers),
    bodyPart('Request body', request_body, (bytes) => bodyView(bytes, headerOf(request_headers, 'content-type'))),
    headersPart('Response headers', response_headers),
    bodyPart('Response body', response_body, (bytes) => bodyView(bytes, headerOf(response_headers, 'content-type'))),
    bodyPart('Messages', messages, socketView),
  ];
}
