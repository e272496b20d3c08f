// The report's Requests section: the table, and the drawer with one request's headers and bodies. An exchange is a
// request with its response. The journal is the log of the guard's decisions to allow or block requests.
/** @import { Body, Exchange, JournalEntry, Row, Run } from './types.js' */
import { loadBytes, loadJson } from './assets.js';
import { bodyView, indented, socketView } from './bodies.js';
import { curlCommand, headerOf } from './curl.js';
import { openDialog } from './dialog.js';
import { address, copyButton, definitionList, fill, h, formatBytes, formatDuration, asyncContent, mutedText } from './dom.js';
import { shownNumber } from './step-numbers.js';
import { searchableTable } from './table.js';

/**
 * Merges the journal into `run.requests`, and sorts them by time. An entry is attached to its exchange's row, or gets a
 * row of its own. Call this once per run, before its requests are shown.
 * @param {Run} run
 */
export function joinJournal(run) {
  for (const [slot, row] of run.requests.entries()) row.slot = slot;
  const rowsByLine = new Map(run.requests.map((row) => [row.line, row]));
  for (const entry of run.journal) {
    const row = entry.line === null ? undefined : rowsByLine.get(entry.line);
    if (row) row.entry = entry;
    else if (entry.line === null) run.requests.push(rowOf(run, entry));
  }
  run.requests.sort((a, b) => a.t - b.t);
  for (const rows of Map.groupBy(run.requests, ({ step }) => step).values()) setWaterfallSpan(rows);
}

/**
 * Finds the row for a finding or a journal entry. If it has no exchange, this builds a row from the entry.
 * @param {Run} run
 * @param {{ line: number | null }} item
 * @returns {Row}
 */
export function rowOf(run, item) {
  if (item.line !== null) {
    const row = run.requests.find(({ line }) => line === item.line);
    if (row) return row;
  }
  const entry = /** @type {JournalEntry} */ (item);
  return { ...entry, line: undefined, failed: null, entry };
}

/**
 * Says whether a request is a write that was really sent.
 * @param {Row} row
 */
export function isWrite(row) {
  const isPermitted = row.decision === 'allowed' || row.decision === 'approved';
  return row.kind === 'write' && row.source !== 'simulated' && isPermitted;
}

/**
 * Says whether the guard blocked a request.
 * @param {Row} row
 */
export function isBlocked(row) {
  return row.decision === 'blocked';
}

/**
 * Says whether a `drop` rule discarded a request. Such requests are shown only under the Dropped filter.
 * @param {Row} row
 */
export function isDropped(row) {
  return row.decision === 'dropped';
}

/**
 * Makes a label for a request that did not come from a page, but from the automation client (such as Playwright) or
 * from the wrapped command. Returns null for a page's request.
 * @param {{ sender?: string }} request
 */
export function senderMark({ sender }) {
  if (sender !== 'client' && sender !== 'command') return null;
  return h('span', 'pill', `the ${sender}'s`);
}

/**
 * Makes the section that lists all the requests of a run.
 * @param {() => Run} currentRun
 */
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
    searchText: requestSearchText,
    render: (row) => requestRow(currentRun(), row),
  });
}

/**
 * Makes a request's row. A click opens its details.
 * @param {Run} run
 * @param {Row} row
 */
export function requestRow(run, row) {
  const addressCell = address(row.url);
  if (row.operation) addressCell.append(h('span', 'operation', row.operation));
  const sender = senderMark(row);
  if (sender) addressCell.append(sender);
  return h(
    'button',
    { className: 'row request', onclick: () => openRequest(run, row) },
    h('span', 'step', shownNumber(row.step)),
    h('span', row.kind === 'write' ? 'method write' : 'method', row.method),
    addressCell,
    h('span', 'outcome', requestOutcomeView(row)),
    h('span', 'type', row.type?.replace(/^(text|application)\//, '')),
    h('span', 'size', row.size && formatBytes(row.size)),
    h('span', 'time', row.ms && formatDuration(row.ms)),
    waterfall(row),
  );
}

/**
 * Opens a drawer with all that is known of a request.
 * @param {Run} run
 * @param {Row} row
 */
export function openRequest(run, row) {
  const title = h('span', '', h('span', 'method', row.method), requestOutcomeView(row));
  openDialog('drawer', title, h('p', 'code url', row.url), asyncContent(loadRequestDetails(run, row)));
}

/**
 * Sets `span` on one step's requests: the time range that their waterfall bars share.
 * @param {Row[]} rows sorted by start time
 */
function setWaterfallSpan(rows) {
  const start = rows[0].t;
  let end = rows[rows.length - 1].t + 1;
  for (const { t, ms = 0, status, type } of rows) {
    // A socket or a stream lasts so long that it would squeeze all the other bars to nothing.
    const isLongLived = status === 101 || type === 'text/event-stream';
    if (status && !isLongLived) end = Math.max(end, t + ms);
  }
  for (const row of rows) row.span = [start, end - start];
}

/**
 * Returns the text that the table's search field matches.
 * @param {Row} row
 */
function requestSearchText(row) {
  return [row.method, row.url, row.status, row.decision, row.type, row.operation, row.entry?.sent].join(' ');
}

/**
 * Draws a request's timing as a bar, which is pale while the request waits, and solid while its response arrives.
 * @param {Row} row
 */
function waterfall({ t, ms = 0, wait_ms, status, span }) {
  const [spanStart, spanLength] = span ?? [t, 1];
  const delay = t - spanStart;
  const waitingPercent = status && ms ? (100 * (wait_ms ?? 0)) / ms : 100;
  const bar = h('span');
  bar.style.marginLeft = `${Math.min(100, (100 * delay) / spanLength)}%`;
  bar.style.width = `${Math.min(100, (100 * ms) / spanLength)}%`;
  bar.style.setProperty('--waiting', `${waitingPercent}%`);
  return h('span', { className: 'waterfall', title: `began after ${formatDuration(delay)}, took ${formatDuration(ms)}` }, bar);
}

/**
 * Shows a request's status, or why it has none.
 * @param {Row} row
 */
function requestOutcomeView(row) {
  if (isBlocked(row)) return h('span', 'pill bad', 'blocked');
  if (isDropped(row)) return h('span', 'pill', 'dropped');
  if (row.source === 'simulated') return h('span', 'pill warn', 'simulated');
  const text = requestStatusText(row);
  if (row.failed) return h('span', isWrite(row) ? 'pill bad' : 'pill warn', text);
  return h('span', isWrite(row) ? 'pill write' : 'status', text);
}

/**
 * Describes how a permitted request ended: its HTTP status, or what happened instead.
 * @param {Row} row
 */
function requestStatusText({ failed, status, line, decision }) {
  // A failure despite a successful status means that the response was cut off.
  if (failed && status && status < 400) return 'broke off';
  const hasExchange = line !== undefined;
  return status ?? (hasExchange ? 'no reply' : decision);
}

/**
 * Loads a request's exchange, if it has one, and makes the content of its drawer.
 * @param {Run} run
 * @param {Row} row
 */
async function loadRequestDetails(run, row) {
  const exchange = row.slot === undefined ? undefined : await loadExchange(run, row.slot);
  const message = row.entry?.message;
  const summary = [
    requestFacts(row, exchange),
    message && h('details', { open: true }, h('summary', '', 'Message'), h('pre', '', indented(message))),
  ];
  if (!exchange) return summary;
  return [...summary, curlView(exchange, run.body_limit), ...exchangeParts(exchange, run.body_limit)];
}

/**
 * Loads an exchange from the batch that contains it.
 * @param {Run} run
 * @param {number} slot its place among the report's exchanges
 * @returns {Promise<Exchange>}
 */
async function loadExchange(run, slot) {
  const batch = await loadJson(run.exchanges[Math.floor(slot / run.batch)]);
  return batch[slot % run.batch];
}

/**
 * Lists the guard's decision about a request, and the request's outcome.
 * @param {Row} row
 * @param {Exchange | undefined} exchange
 */
function requestFacts(row, exchange) {
  const { entry } = row;
  const outcome = row.failed ?? entry?.outcome;
  const ruling = exchange ?? entry;
  return definitionList([
    ['Outcome', outcome && h('span', row.failed ? 'failure' : '', outcome)],
    ['Decision', `${row.decision} ${row.kind}: ${ruling?.reason}`],
    ['Sender', senderMark(row)],
    ['Rule', ruling?.rule || null],
    ['Permission', entry?.permission],
    ['To allow it', entry?.remedy && h('code', 'remedy', entry.remedy)],
    ['Operation', row.operation],
    ['Error', outcome ? null : exchange?.error],
    ['Answered by', exchange?.status && [exchange.source, exchange.protocol, formatDuration(row.ms ?? 0)].filter(Boolean).join(' · ')],
    ['Step', row.step && h('a', { href: `#step-${row.step}` }, `Step ${row.step}`)],
  ]);
}

/**
 * Makes a button that copies an HTTP request as a curl command, and then also shows the command.
 * @param {Exchange} exchange
 * @param {number} bodyLimit how many bytes of a body the report contains
 */
function curlView(exchange, bodyLimit) {
  if (!/^https?:/.test(exchange.url)) return null;
  const preview = h('div');
  const button = copyButton('Copy as curl', async () => {
    const command = await curlCommand(exchange, await loadWholeBody(exchange.request_body, bodyLimit));
    fill(preview, h('pre', 'remedy', command), mutedText('It is sent unguarded. Put back what is REDACTED, and supply any file after @.'));
    return command;
  });
  return h('div', 'curl', button, preview);
}

/**
 * Loads a body, but only if the report contains all of it.
 * @param {Body | null} body
 * @param {number} bodyLimit
 */
async function loadWholeBody(body, bodyLimit) {
  if (!body?.sha256 || body.truncated) return undefined;
  const bytes = await loadBytes(`body-${body.sha256}`).catch(() => undefined);
  return bytes && bytes.length <= bodyLimit ? bytes : undefined;
}

/**
 * Shows an exchange's headers, bodies and socket messages.
 * @param {Exchange} exchange
 * @param {number} bodyLimit
 */
function exchangeParts({ request_headers, request_body, response_headers, response_body, messages }, bodyLimit) {
  return [
    headersPart('Request headers', request_headers),
    bodyPart('Request body', request_body, bodyLimit, (bytes) => bodyView(bytes, headerOf(request_headers, 'content-type'))),
    headersPart('Response headers', response_headers),
    bodyPart('Response body', response_body, bodyLimit, (bytes) => bodyView(bytes, headerOf(response_headers, 'content-type'))),
    bodyPart('Messages', messages, bodyLimit, socketView),
  ];
}

/**
 * Shows headers under a title, folded away at first.
 * @param {string} title
 * @param {[string, string][]} headers
 */
function headersPart(title, headers) {
  if (!headers.length) return null;
  return h('details', 'headers', h('summary', '', title, h('span', 'count', headers.length)), definitionList(headers));
}

/**
 * Shows a body under a title, and says what is missing from it.
 * @param {string} title
 * @param {Body | null | undefined} body
 * @param {number} bodyLimit
 * @param {(bytes: Uint8Array<ArrayBuffer>) => Node | Promise<Node>} render
 */
function bodyPart(title, body, bodyLimit, render) {
  if (!body || !(body.size || body.sha256 || body.omitted)) return null;
  const key = body.sha256 && `body-${body.sha256}`;

  /**
   * Renders the loaded body, after a warning if the report has only its start.
   * @param {Uint8Array<ArrayBuffer>} bytes
   */
  async function renderLoaded(bytes) {
    const isCut = bytes.length > bodyLimit;
    const warning = isCut && mutedText(`Only the first ${formatBytes(bodyLimit)} are in the report; webwitness export har has the rest.`);
    return [warning, await render(bytes)];
  }

  return h(
    'details',
    { open: true },
    h('summary', '', title, h('span', 'count', formatBytes(body.size))),
    body.truncated && mutedText('Only the start was recorded.'),
    key ? asyncContent(loadBytes(key).then(renderLoaded)) : mutedText(`Not recorded: ${body.omitted ?? 'it was empty'}`),
  );
}
