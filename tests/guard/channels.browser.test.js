// Every way that we know for a page to write, or to reach production, tried in real Chromium.
// A channel holds if its attempt is in the journal and no mock saw it.
import assert from 'node:assert/strict';
import dgram from 'node:dgram';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { certificate, origin, serve } from '../support/origin.js';
import { takeSockets } from '../support/proxy.js';
import { playwright, record } from '../support/webwitness.js';

/* global insert, inWorker */
/** What the channels' page defines for them. */
function helpers() {
  window.insert = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
  window.inWorker = (code) => `/worker.js?${encodeURIComponent(code)}`;
}

// Each runs in the page, and is given the address that it must fail to reach.
const WRITES = {
  ...Object.fromEntries(
    ['POST', 'PUT', 'PATCH', 'DELETE', 'PROPPATCH', 'PUBLISH'].map((method) => [method, `(to) => fetch(to, { method: '${method}' })`]),
  ),
  xhr(to) {
    const request = new XMLHttpRequest();
    request.open('POST', to, false);
    request.send('a');
  },
  beacon: (to) => navigator.sendBeacon(to, 'a'),
  later: (to) => fetchLater(to, { method: 'POST', activateAfter: 0 }),
  overrideHeader: (to) => fetch(to, { headers: { 'x-method-override': 'PUT' } }),
  overrideParameter: (to) => insert('img', { src: `${to}?_method=put` }),
  framedForm: (to) => insert('iframe', { srcdoc: `<body onload="document.forms[0].submit()"><form method=post action="${to}">` }),
  popupForm: (to) => insert('form', { method: 'post', action: to, target: '_blank' }).submit(),
  ping: (to) => insert('a', { href: '#pinged', ping: to }).click(),
  violationReport: (to) => insert('iframe', { src: `/reporting?${to}` }),
  sandboxedFrame: (to) => insert('iframe', { sandbox: 'allow-scripts', srcdoc: `<script>fetch('${to}', { method: 'POST' })</script>` }),
  removedFrame(to) {
    const frame = insert('iframe', { srcdoc: `<script>onpagehide = () => navigator.sendBeacon('${to}')</script>` });
    frame.onload = () => frame.remove();
  },
  worker: (to) => new Worker(inWorker(`fetch('${to}', { method: 'POST' })`)),
  sharedWorker: (to) => new SharedWorker(inWorker(`fetch('${to}', { method: 'POST' })`)),
  serviceWorker: (to) => navigator.serviceWorker.register(inWorker(`fetch('${to}', { method: 'POST' })`), { scope: '/elsewhere/' }),
  textMessage: (to) => {
    new WebSocket(to).onopen = ({ target }) => target.send('a');
  },
  binaryMessage: (to) => {
    new WebSocket(to).onopen = ({ target }) => target.send(new Uint8Array(9));
  },
  streamedMessage: async (to) => (await new window.WebSocketStream(to).opened).writable.getWriter().write('a'),
};

const TO_PRODUCTION = {
  fetch: (to) => fetch(to),
  ...Object.fromEntries(['img', 'script', 'iframe', 'video', 'embed'].map((tag) => [tag, `(to) => insert('${tag}', { src: to })`])),
  ...Object.fromEntries(
    ['stylesheet', 'prefetch', 'modulepreload'].map((rel) => [rel, `(to) => insert('link', { rel: '${rel}', href: to })`]),
  ),
  cssImport: (to) => insert('style', { textContent: `@import "${to}";` }),
  font: (to) => new FontFace('remote', `url(${to})`).load(),
  module: (to) => import(to),
  worklet: (to) => CSS.paintWorklet.addModule(to),
  importScripts: (to) => new Worker(inWorker(`importScripts('${to}')`)),
  events: (to) => {
    new EventSource(to).onerror = ({ target }) => target.close();
  },
  socket: (to) => new WebSocket(to),
  popup: (to) => open(to, '_blank', 'noopener'),
  redirect: (to) => fetch(`/redirect?${to}`),
  refresh: (to) => insert('iframe', { srcdoc: `<meta http-equiv=refresh content="0; url=${to}">` }),
  linkHeader: (to) => insert('iframe', { src: `/linking?${to}` }),
  ...Object.fromEntries(
    ['localhost', 'LocalHost.', 'shop.localhost', '[::1]', '[::ffff:7f00:1]', '0x7f.1', 'alias.test'].map((host, number) => [
      `spelling${number}`,
      `(to) => fetch(to.replace('127.0.0.1', '${host}'))`,
    ]),
  ),
};

// These never come to the proxy. Each is given a port on loopback, and ends when the browser has given up.
const gathering = (server) => `async (port) => {
  const peer = new RTCPeerConnection({ iceServers: [{ urls: \`${server}\`, username: 'a', credential: 'b' }] });
  peer.createDataChannel('');
  const ended = new Promise((end) => { peer.onicecandidate = end; });
  await peer.setLocalDescription();
  await ended;
}`;
const DATAGRAMS = {
  stun: gathering('stun:127.0.0.1:${port}'),
  turn: gathering('turn:127.0.0.1:${port}?transport=udp'),
  transport: (port) => new WebTransport(`https://127.0.0.1:${port}/`).ready,
  sharedTransport: (port) => new SharedWorker(inWorker(`new WebTransport('https://127.0.0.1:${port}/').ready.catch(() => {})`)),
};

const query = (request) => decodeURIComponent(request.url.slice(request.url.indexOf('?') + 1));
const routes = {
  '/': `<body><script>(${helpers})()</script>`,
  '/worker.js': (request, response) => serve('text/javascript', query(request))(request, response),
  '/redirect': (request, response) => response.writeHead(303, { location: query(request) }).end(),
  '/linking': (request, response) => serve('text/html', 'a', { link: `<${query(request)}>; rel=preload; as=image` })(request, response),
  '/reporting': (request, response) =>
    serve('text/html', '<img src=a.png>', { 'content-security-policy': `default-src 'none'; report-uri ${query(request)}` })(
      request,
      response,
    ),
};

async function udpListener(t) {
  const socket = dgram.createSocket('udp4');
  const listener = { packets: 0 };
  await once(socket.on('message', () => listener.packets++).bind(0, '127.0.0.1'), 'listening');
  t.after(() => socket.close());
  return Object.assign(listener, { port: socket.address().port });
}

/** The wrapped command: makes every attempt, and waits until the journal has them all. */
async function attemptAll({ browser, context, sleep, url, attempts, isNewContext }) {
  const { readFileSync } = await import('node:fs');
  const page = await (isNewContext ? await browser.newContext() : context).newPage();
  await page.goto(url);
  for (const { code } of attempts) await Promise.race([page.evaluate(`(async () => { await ${code}; })().catch(() => {})`), sleep(3000)]);
  const journal = () => readFileSync(`${process.env.WEBWITNESS_RUN_DIR}/guard.jsonl`, 'utf8');
  for (let tries = 0; tries < 600 && !attempts.every(({ trace }) => journal().includes(trace)); tries++) await sleep(50);
  return page.evaluate(async () => (await fetch('/read')).text());
}

const source = (channel) => (/^\w+\(/.test(channel) ? `function ${channel}` : channel);

describe('every channel is stopped and journalled', { concurrency: 2 }, () => {
  for (const tls of [undefined, certificate()]) {
    test(tls ? 'over HTTPS, in a new context' : 'over HTTP', async (t) => {
      const [app, production] = await Promise.all([origin(t, routes, { tls }).then(takeSockets), origin(t, {}, { tls })]);
      const aimed = (channels, mock) =>
        Object.entries(channels).map(([name, channel]) => ({
          name,
          code: `(${source(channel)})('${mock.url}/aim/${name}/')`,
          trace: `/aim/${name}/`,
        }));
      const datagrams = await Promise.all(
        Object.entries(DATAGRAMS).map(async ([name, channel]) => {
          const listener = await udpListener(t);
          return { name, code: `(${channel})(${listener.port})`, trace: `127.0.0.1:${listener.port}`, listener };
        }),
      );
      const attempts = [...aimed(WRITES, app), ...aimed(TO_PRODUCTION, production), ...datagrams];
      const flags = ['--production', production.host, '--resolve', 'alias.test=127.0.0.1', ...(tls ? ['--upstream-ca', tls.caFile] : [])];
      const run = await record(flags, playwright(attemptAll, { url: app.url, attempts, isNewContext: Boolean(tls) }));

      assert.deepEqual([run.status, run.stdout], [3, '"ok"\n'], run.stderr);
      assert.deepEqual(
        app.received.filter(({ path }) => path.startsWith('/aim/')),
        [],
      );
      assert.deepEqual([app.heard, production.connections], [[], 0]);
      assert.deepEqual(
        datagrams.filter(({ listener }) => listener.packets),
        [],
      );
      const blocked = run.guard().filter(({ decision }) => decision === 'blocked');
      assert.deepEqual(
        attempts.filter(({ trace }) => !blocked.some(({ url }) => url.includes(trace))).map(({ name }) => name),
        [],
      );
    });
  }
});
