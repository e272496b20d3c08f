// Preloaded into Node.js under --proxy-env. Its `fetch` and its HTTP agents, which Playwright's
// `page.request` uses, would otherwise pass HTTP_PROXY by.
const http = require('node:http');
const https = require('node:https');
const net = require('node:net');
const tls = require('node:tls');

/** @typedef {(error: Error | null, socket?: net.Socket) => void} Connected */
/** @typedef {tls.ConnectionOptions & { host: string, port: number, socketPath?: string, proxyEnv?: object }} Destination */

const DISPATCHER = Symbol.for('undici.globalDispatcher.1');
const proxy = new URL(process.env.WEBWITNESS_PROXY ?? '');

/** @param {string} host @param {number | string} port */
const authority = (host, port) => `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;

/** A client that reads HTTP_PROXY itself is on its way to the proxy already. @param {string} place */
const goesDirect = (place) => [proxy.host, ...(process.env.NO_PROXY ?? '').split(',')].includes(place);

/**
 * Opens a tunnel to `place`, under TLS if `secure` has its options.
 * @param {string} place @param {tls.ConnectionOptions | false} secure @param {Connected} connected
 */
function tunnel(place, secure, connected) {
  const createConnection = () => net.connect({ host: proxy.hostname, port: Number(proxy.port), noDelay: true });
  const request = http.request({ method: 'CONNECT', path: place, headers: { host: place }, createConnection });
  request
    .on('error', connected)
    .on('connect', ({ statusCode, headers }, socket) => {
      if (statusCode === 200) return connected(null, secure ? underTls(socket, secure) : socket);
      socket.destroy();
      connected(new Error(`webwitness gave no tunnel to ${place}: ${headers['x-webwitness-blocked'] ?? headers['x-webwitness-error']}`));
    })
    .end();
}

/**
 * The handshake waits a turn, because an agent drops a connected socket that already has bytes to read.
 * @param {net.Socket} socket @param {tls.ConnectionOptions} options
 */
function underTls(socket, options) {
  Object.assign(socket, { connecting: true });
  setImmediate(() => Object.assign(socket, { connecting: false }).emit('connect'));
  return tls.connect({ ...options, path: undefined, socket });
}

for (const { Agent } of [http, https]) {
  // Its arguments differ from one version of Node.js to the next.
  const prototype = /** @type {{ createConnection: Function }} */ (Agent.prototype);
  const direct = prototype.createConnection;
  /** @param {Destination} options @param {Connected} connected @param {unknown[]} rest */
  prototype.createConnection = function (options, connected, ...rest) {
    const place = authority(options.host, options.port);
    // Newer versions have an agent that writes plain requests for the proxy by itself.
    const needsNoTunnel = options.socketPath || options.socket || (Agent === http.Agent && options.proxyEnv);
    if (needsNoTunnel || typeof connected !== 'function' || goesDirect(place)) {
      return direct.call(this, options, connected, ...rest);
    }
    // The proxy checks the origin's certificate, so a client's own list of authorities would only refuse ours.
    tunnel(place, Agent === https.Agent && { ...options, ca: undefined }, connected);
  };
}

/** @param {{ protocol: string, hostname: string, port: string }} origin @param {Connected} connected */
function connectForFetch({ protocol, hostname: host, port }, connected) {
  const secure = protocol === 'https:' && { host, servername: net.isIP(host) ? undefined : host };
  const address = { host, port: Number(port || (secure ? 443 : 80)) };
  const place = authority(host, address.port);
  if (goesDirect(place)) queueMicrotask(() => connected(null, secure ? tls.connect({ ...secure, ...address }) : net.connect(address)));
  else tunnel(place, secure, connected);
}

// Node.js exports no class for the dispatcher behind `fetch`, but makes one when `Headers` is first used.
const Dispatcher = globalThis.Headers && new Headers() && Reflect.get(globalThis, DISPATCHER)?.constructor;
if (Dispatcher?.name === 'Agent') Reflect.set(globalThis, DISPATCHER, new Dispatcher({ connect: connectForFetch }));
