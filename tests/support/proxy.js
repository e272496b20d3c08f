// Starts `webwitness proxy`, and provides HTTP/1.1, HTTP/2 and WebSocket clients that go through it. A client's `route`
// is the result of `startProxy`, or an object with no `port` to connect directly.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import { join } from 'node:path';
import tls from 'node:tls';
import WebSocket, { WebSocketServer } from 'ws';
import { readers, scratch, start, until, webwitness } from './webwitness.js';

/** Starts the proxy with `--loopback-only`. It runs until `stop()` or the end of the test `t`. */
export async function startProxy(t, flags = [], { id = 'run', cwd = scratch(), env } = {}) {
  const proxy = start(['proxy', '--json', '--loopback-only', '--run-id', id, ...flags], { cwd, env });
  proxy.stop = () => {
    proxy.child.kill('SIGINT');
    return proxy.ended;
  };
  t.after(proxy.stop);
  await until(() => proxy.stdout.endsWith('\n') || proxy.status !== undefined);
  if (!proxy.stdout) throw new Error(proxy.stderr);
  const facts = JSON.parse(proxy.stdout);
  return Object.assign(proxy, readers(facts.dir), {
    url: facts.proxy,
    port: Number(new URL(facts.proxy).port),
    caFile: facts.ca,
    ca: readFileSync(facts.ca),
  });
}

/** Returns `{ cwd }`, a new folder whose webwitness.toml contains `settings`. */
export function withSettings(settings) {
  const cwd = scratch();
  writeFileSync(join(cwd, 'webwitness.toml'), settings);
  return { cwd };
}

/** Returns the first entry in the run's network log for this URL path. */
export const lineFor = (run, path) => run.network().find(({ url }) => new URL(url).pathname === path);

/** A run's exchanges with their stored bodies, as HAR entries by path. */
export async function stored(run) {
  const { entries } = JSON.parse((await webwitness(['export', 'har', run.dir])).stdout).log;
  return Object.fromEntries(entries.map((entry) => [new URL(entry.request.url).pathname, entry]));
}

/**
 * Opens a socket to `url`'s origin: through a CONNECT tunnel if `route` has a port, and with TLS for https: and wss:.
 */
export async function connect(route, url, protocols = ['http/1.1']) {
  const { hostname, port, protocol } = new URL(url);
  const host = hostname.replace(/^\[|\]$/g, '');
  const [, socket] = route.port
    ? await once(http.request({ host: '127.0.0.1', port: route.port, method: 'CONNECT', path: `${hostname}:${port}` }).end(), 'connect')
    : [null, net.connect(port, '127.0.0.1')];
  socket.setNoDelay().on('error', () => {});
  if (protocol === 'http:' || protocol === 'ws:') return socket;
  const secure = tls.connect({ socket, host, servername: net.isIP(host) ? undefined : host, ca: route.ca, ALPNProtocols: protocols });
  await once(secure, 'secureConnect');
  return secure;
}

/** Starts an HTTP/1.1 request, which the caller ends. */
export async function open(route, url, { method = 'GET', headers } = {}) {
  const { origin, host, protocol } = new URL(url);
  const isAbsolute = route.port && protocol === 'http:';
  const socket = isAbsolute ? net.connect(route.port, '127.0.0.1') : await connect(route, url);
  return http.request({
    method,
    path: isAbsolute ? url : url.slice(origin.length),
    createConnection: () => socket,
    maxHeaderSize: 1 << 20,
    headers: Array.isArray(headers) ? ['Host', host, ...headers] : { Host: host, ...headers },
  });
}

/** Sends an HTTP/1.1 request, and returns the response with its whole body. */
export async function send(route, url, { body, ...options } = {}) {
  const request = await open(route, url, options);
  const [response] = await once(request.end(body), 'response');
  const bytes = Buffer.concat(await response.toArray());
  request.destroy();
  const { statusCode: status, headers, rawHeaders, trailers } = response;
  return { status, headers, rawHeaders, trailers, bytes, text: bytes.toString() };
}

/** An HTTP/2 session that closes with the test. */
export async function session(t, route, url) {
  const socket = await connect(route, url, ['h2']);
  const client = http2.connect(url, { createConnection: () => socket }).on('error', () => {});
  t.after(() => client.destroy());
  return client;
}

/** Opens a WebSocket that collects received messages in `heard`. `closed` resolves to the close code and reason. */
export async function socket(t, route, url, protocols) {
  const connection = await connect(route, url);
  const client = new WebSocket(url, protocols, { createConnection: () => connection });
  t.after(() => client.terminate());
  client.heard = [];
  client.on('message', (data, isBinary) => client.heard.push(isBinary ? data : data.toString()));
  client.closed = new Promise((resolve) => client.on('close', (code, reason) => resolve([code, reason.toString()])));
  await once(client, 'open');
  return client;
}

/** Makes a mock origin accept WebSockets, and collects their messages in `mock.heard`. */
export function takeSockets(mock, onOpen = () => {}) {
  mock.heard = [];
  new WebSocketServer({ server: mock.server, perMessageDeflate: true }).on('connection', (peer) => {
    peer.on('error', () => {}).on('message', (data, isBinary) => mock.heard.push(isBinary ? data : data.toString()));
    onOpen(peer);
  });
  return mock;
}

/** Makes `server` listen on loopback until the test ends, and returns its port. */
export async function listen(t, server) {
  const sockets = [];
  server.on('connection', (connection) => sockets.push(connection.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    for (const connection of sockets) connection.destroy();
  });
  return server.address().port;
}
