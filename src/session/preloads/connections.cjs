// Checks each TCP connection with the webwitness run before it is opened, because Node.js ignores HTTP_PROXY. The run
// replies with one of: connect directly, connect to a loopback port of its proxy instead, or refused.
//
// This file assumes the following about the private parts of Node.js:
// - A socket has `_undestroy()` and `_handle`, and buffers what is written to it while `connecting` is true.
// - A TLS socket's `_handle` has `verifyError()` and `getPeerCertificate()`.
// - An `http.Agent` puts `_agentKey` in the options of each connection that it opens.
// If one of the first two is untrue, the connection fails with an error. It is never opened without asking.
const diagnostics = require('node:diagnostics_channel');
const { readFileSync } = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { RUN_VARIABLES } = require('./run.cjs');

/** @typedef {'unknown' | 'http' | 'client' | 'remote-control'} Purpose */
/** @typedef {{ net_error: string, message: string }} Refusal */
/** @typedef {'Direct' | { Through: number } | { Refused: Refusal }} Reply */
/** @typedef {import('node:tls').ConnectionOptions & net.TcpNetConnectOpts & { [PURPOSE]?: Purpose }} Options */
/** @typedef {net.Socket & { connecting: boolean, encrypted?: boolean, _handle: any, _undestroy(): void }} Socket */

/** The key of the connection option that says what the connection is for. */
const PURPOSE = Symbol.for('webwitness.purpose');
const MAX_PORT = 0xffff;
/** Maps Chromium's network errors, which the run uses, to the error codes of Node.js. @type {Record<string, string>} */
const ERROR_CODES = {
  ERR_BLOCKED_BY_CLIENT: 'EACCES',
  ERR_CONNECTION_REFUSED: 'ECONNREFUSED',
  ERR_NAME_NOT_RESOLVED: 'ENOTFOUND',
  ERR_ADDRESS_UNREACHABLE: 'EHOSTUNREACH',
  ERR_CONNECTION_TIMED_OUT: 'ETIMEDOUT',
  ERR_TIMED_OUT: 'ETIMEDOUT',
  ERR_CONNECTION_RESET: 'ECONNRESET',
  ERR_CONNECTION_CLOSED: 'ECONNRESET',
  ERR_EMPTY_RESPONSE: 'ECONNRESET',
};

// A run may be inside another. Each loads its own copy of this file, the innermost first, and they share this list.
const runFolders = /** @type {string[]} */ (/** @type {any} */ (net)[Symbol.for('webwitness.runs')] ??= []);
runFolders.push(__dirname);

const originalConnect = /** @type {(this: net.Socket, ...values: unknown[]) => net.Socket} */ (net.Socket.prototype.connect);
if (runFolders.length === 1) net.Socket.prototype.connect = connectAfterAsking;

// Undici, which implements `fetch`, publishes this event synchronously just before it connects. So the flag is set only
// while a `fetch` connection is being opened.
let isFetching = false;
diagnostics.subscribe('undici:client:beforeConnect', () => {
  isFetching = true;
  queueMicrotask(() => {
    isFetching = false;
  });
});

// A program that honours HTTPS_PROXY starts TLS inside a CONNECT tunnel. It may use its own CA list, as npm does, so
// such sockets are made to trust the run's CA explicitly.
if (RUN_VARIABLES.SSL_CERT_FILE) {
  const tls = require('node:tls');
  tls.connect = new Proxy(tls.connect, {
    apply(original, self, values) {
      const socket = Reflect.apply(original, self, values);
      const isInsideTunnel = values.some((value) => value?.socket);
      if (isInsideTunnel) trustRunCertificate(socket, __dirname);
      return socket;
    },
  });
}

module.exports = { PURPOSE, errorFor };

/** Makes the error that Node.js itself would give for a connection that failed in this way. @param {Refusal} refusal */
function errorFor({ net_error, message }) {
  const code = ERROR_CODES[net_error] ?? 'EPROTO';
  return Object.assign(new Error(`connect ${code}: ${message}`), { code, syscall: 'connect' });
}

/**
 * Replaces `net.Socket.prototype.connect`.
 * @this {Socket}
 * @param {any[]} values
 */
function connectAfterAsking(...values) {
  const { options, onConnect } = parseConnectArguments(values);
  const port = Number(options.port);
  const isTcp = !options.path && Number.isInteger(port) && port >= 1 && port <= MAX_PORT;
  if (!isTcp) return originalConnect.apply(this, values);

  // A destroyed socket may be reconnected. Reset it as the real `connect` does.
  if (this.destroyed) {
    this._undestroy();
    this._handle = null;
  }
  // While this is set, the socket buffers writes until it is connected.
  this.connecting = true;
  if (onConnect) this.once('connect', onConnect);

  const tls = this.encrypted ? tlsOptions(options) : undefined;
  const dialling = { host: String(options.host || 'localhost'), port, purpose: purposeOf(options), tls };
  askRuns(dialling, runFolders, (reply, runFolder) => {
    if (this.destroyed) return;
    try {
      connectAsReplied(reply, runFolder, this, options);
    } catch (error) {
      this.destroy(/** @type {Error} */ (error));
    }
  });
  return this;
}

/**
 * Normalises the overloads of `connect`. Node.js's own callers pass the arguments as one array.
 * @param {any[]} values
 * @returns {{ options: Options, onConnect: (() => void) | undefined }}
 */
function parseConnectArguments(values) {
  const given = Array.isArray(values[0]) ? values[0] : values;
  const onConnect = given.findLast((value) => typeof value === 'function');
  const [first, second] = given;
  if (typeof first === 'object' && first) return { options: first, onConnect };
  const host = typeof second === 'string' ? second : undefined;
  return { options: { port: first, host }, onConnect };
}

/**
 * Guesses what a connection is for, unless its options say so.
 * @param {Options} options
 * @returns {Purpose}
 */
function purposeOf(options) {
  // The proxy cannot connect on behalf of a program that uses its own DNS lookup or binds a local address.
  const hasCustomLookupOrAddress = Boolean(options.lookup || options.localAddress) && !net.isIP(options.host ?? '');
  const isHttp = isFetching || '_agentKey' in options || 'headers' in options;
  return options[PURPOSE] ?? (isHttp && !hasCustomLookupOrAddress ? 'http' : 'unknown');
}

/**
 * Describes how this program verifies the server's certificate, so that the proxy can do the same if it intercepts TLS.
 * @param {Options} options
 */
function tlsOptions({ servername, rejectUnauthorized, ca }) {
  return {
    server_name: servername || undefined,
    ignores_certificate: rejectUnauthorized === false,
    authorities: ca ? [ca].flat().join('\n') : extraAuthorities(),
  };
}

/** Reads the NODE_EXTRA_CA_CERTS file if a script has changed that variable. The run has the original file already. */
function extraAuthorities() {
  const file = process.env.NODE_EXTRA_CA_CERTS;
  if (!file || file === RUN_VARIABLES.NODE_EXTRA_CA_CERTS) return '';
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

/**
 * Asks each enclosing run, from the innermost outwards, until one replies with something other than `Direct`.
 * @param {object} dialling the host, port, purpose and TLS options of the connection
 * @param {string[]} folders the folders of the runs that have not been asked yet
 * @param {(reply: Reply, runFolder: string) => void} onReply
 */
function askRuns(dialling, folders, onReply) {
  const [runFolder, ...outerFolders] = folders;
  const socket = originalConnect.call(new net.Socket(), { path: path.join(runFolder, 'inside') });
  socket.setEncoding('utf8');
  socket.write(`${JSON.stringify({ Connect: dialling })}\n`);

  let line = '';
  socket.on('data', (text) => {
    line += text;
  });
  // An error is followed by `close`, which deals with the missing reply.
  socket.on('error', () => {});
  socket.on('close', () => {
    const reply = parseReply(line);
    if (reply === 'Direct' && outerFolders.length > 0) askRuns(dialling, outerFolders, onReply);
    else onReply(reply, runFolder);
  });
}

/**
 * @param {string} line
 * @returns {Reply}
 */
function parseReply(line) {
  // No complete reply means that the run has ended. A process that outlives its run connects directly.
  if (!line.endsWith('\n')) return 'Direct';
  const result = JSON.parse(line);
  return result.Ok ?? { Refused: { net_error: '', message: `webwitness: ${result.Err}` } };
}

/**
 * Connects the socket where the run says, or throws the run's refusal.
 * @param {Reply} reply
 * @param {string} runFolder
 * @param {Socket} socket
 * @param {Options} options
 */
function connectAsReplied(reply, runFolder, socket, options) {
  if (reply === 'Direct') return originalConnect.call(socket, options);
  if ('Refused' in reply) throw errorFor(reply.Refused);
  if (socket.encrypted) trustRunCertificate(socket, runFolder);
  return originalConnect.call(socket, { ...options, host: '127.0.0.1', port: reply.Through, family: 4, localAddress: undefined });
}

/**
 * Makes this one socket accept a certificate signed by the run's CA, whatever CA list it was given.
 * @param {Socket} socket
 * @param {string} runFolder
 */
function trustRunCertificate(socket, runFolder) {
  const authority = readFileSync(path.join(runFolder, 'ca.pem'));
  const handle = socket._handle;
  const originalVerifyError = handle.verifyError.bind(handle);
  handle.verifyError = () => {
    const { X509Certificate } = require('node:crypto');
    const certificate = handle.getPeerCertificate()?.raw;
    const isSignedByRun = certificate && new X509Certificate(certificate).verify(new X509Certificate(authority).publicKey);
    return isSignedByRun ? null : originalVerifyError();
  };
}
