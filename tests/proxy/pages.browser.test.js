// Pages in real Chromium work through the proxy as they do without it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import test from 'node:test';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { certificate, closedPort, origin, serve } from '../support/origin.js';
import { stored, takeSockets } from '../support/proxy.js';
import { vite } from '../support/vite.js';
import { playwright, record } from '../support/webwitness.js';

const tls = certificate();

/** Records `drive`, which must succeed, and gives the run with its `result`. */
async function browse(drive, values, flags = []) {
  const run = await record(['--upstream-ca', tls.caFile, ...flags], playwright(drive, values));
  assert.equal(run.status, 0, run.stderr);
  return Object.assign(run, { result: JSON.parse(run.stdout) });
}

test('an endless event stream arrives event by event and is recorded, and nothing waits for its end', async (t) => {
  const streaming = (stream) => ({
    '/': `<body><script>
      new EventSource('/events').onmessage = ({ data }) => { document.body.append(data); fetch('/heard/' + data); };
    </script>`,
    '/events': (_, response) => (stream = response).writeHead(200, { 'content-type': 'text/event-stream' }).write('data: first\n\n'),
    '/heard/first': (_, response) => response.end(() => stream.write('data: second\n\n')),
  });
  const apps = [await origin(t, streaming()), await origin(t, streaming(), { tls })];
  const run = await browse(
    async ({ page, mark, urls }) => {
      for (const url of urls) {
        await page.goto(url);
        await page.getByText('firstsecond').waitFor();
        await mark('both');
      }
    },
    { urls: apps.map(({ url }) => url) },
  );
  const marks = run.steps().filter(({ action }) => action === 'mark');
  assert.deepEqual(
    marks.map(({ gap, after }) => [gap ?? null, /first\s*second/.test(run.file(after.dom))]),
    [
      [null, true],
      [null, true],
    ],
  );
  assert.deepEqual(
    run
      .network()
      .filter(({ url }) => url.endsWith('/events'))
      .map(({ response_body: body }) => body.size),
    [27, 27],
  );
  assert.equal((await stored(run))['/events'].response.content.text, 'data: first\n\ndata: second\n\n');
});

test("Vite's hot reload works with no rule over ws and wss, and keeps its subprotocol", async (t) => {
  const files = {
    'index.html': '<body><script type="module" src="/word.js"></script>',
    'word.js': "document.body.textContent = 'before'; import.meta.hot.accept();",
  };
  const apps = [await vite(t, files), await vite(t, files, { tls })];
  const run = await browse(
    async ({ page, apps }) => {
      const { writeFile } = await import('node:fs/promises');
      const wasKept = [];
      for (const { url, file } of apps) {
        const greeted = page.waitForEvent('console', (message) => message.text() === '[vite] connected.');
        await Promise.all([greeted, page.goto(url)]);
        await page.getByText('before').waitFor();
        await page.evaluate(() => {
          window.isSamePage = true;
        });
        await writeFile(file, "document.body.textContent = 'after'; import.meta.hot.accept();");
        await page.getByText('after').waitFor();
        wasKept.push(await page.evaluate(() => window.isSamePage));
      }
      return wasKept;
    },
    { apps: apps.map(({ url, root }) => ({ url, file: join(root, 'word.js') })) },
    ['--fail-on', 'blocked,console-error'],
  );
  assert.deepEqual(run.result, [true, true]);
  const sockets = run.network().filter(({ status }) => status === 101);
  assert.deepEqual(
    sockets
      .map(({ url, response_headers: headers }) => `${new URL(url).protocol} ${new Map(headers).get('sec-websocket-protocol')}`)
      .sort(),
    ['ws: vite-hmr', 'wss: vite-hmr'],
  );
});

test('two cookies from an HTTP/1.1 origin are set over HTTP/2, and come back in one header', async (t) => {
  const cookies = ['first=1; Expires=Wed, 01 Jan 2099 00:00:00 GMT', 'second=2'];
  const app = await origin(
    t,
    {
      '/': serve('text/html', 'set', { 'set-cookie': cookies }),
      '/back': (request, response) =>
        response.end(request.rawHeaders.filter((_, index, all) => /^cookie$/i.test(all[index - 1])).join('|')),
    },
    { tls },
  );
  const { result } = await browse(
    async ({ page, url }) => {
      await page.goto(url);
      return page.evaluate(async () => [
        performance.getEntriesByType('navigation')[0].nextHopProtocol,
        await (await fetch('/back')).text(),
      ]);
    },
    { url: app.url },
  );
  assert.deepEqual(result, ['h2', 'first=1; second=2']);
});

test('localhost and app.localhost load from a server on either loopback address', async (t) => {
  const expected = {};
  for (const address of ['127.0.0.1', '::1']) {
    // A port that is free on ::1 may be taken on 127.0.0.1, so it is reserved there first.
    const port = address === '::1' ? Number(new URL((await closedPort(t)).url).port) : 0;
    const app = await origin(t, { '/': address }, { address, port });
    for (const host of ['localhost', 'app.localhost']) expected[`http://${host}:${app.port}/`] = address;
  }
  const { result } = await browse(
    async ({ page, urls }) => {
      const shown = {};
      for (const url of urls) shown[url] = await (await page.goto(url)).text();
      return shown;
    },
    { urls: Object.keys(expected) },
  );
  assert.deepEqual(result, expected);
});

test('encodings, ranges, streamed uploads, odd addresses, large heads and cancellations pass between page and origin', async (t) => {
  const encoded = { gzip: gzipSync('packed'), deflate: deflateSync('packed'), br: brotliCompressSync('packed') };
  let cancelled;
  const app = await origin(
    t,
    {
      ...Object.fromEntries(
        Object.entries(encoded).map(([name, wire]) => [`/${name}`, serve('text/plain', wire, { 'content-encoding': name })]),
      ),
      '/range': ({ headers }, response) =>
        response.writeHead(206, { 'content-range': 'bytes 2-3/10' }).end(headers.range === 'bytes=2-3' ? '23' : '??'),
      '/upload': (_, response, body) => response.end(`${body.length}`),
      '/head': ({ headers }, response) => response.end(`${headers['x-large'].length}`),
      '/endless': (_, response) => {
        cancelled = once(response.writeHead(200), 'close');
        response.write('x'.repeat(2000));
      },
      '/cancelled': (_, response) => cancelled.then(() => response.end('cancelled')),
    },
    { tls },
  );
  app.server.maxHeaderSize = 1 << 20;
  const odd = String.fromCharCode(...Array.from({ length: 95 }, (_, index) => 32 + index), 0xe9).replace(/[#?]/g, '');
  const {
    result: [sent, ...answers],
  } = await browse(
    async ({ page, url, odd }) => {
      await page.goto(url);
      return page.evaluate(async (odd) => {
        const text = async (...request) => (await fetch(...request)).text();
        const leaving = new AbortController();
        await fetch('/endless', { signal: leaving.signal });
        leaving.abort();
        const large = new Blob([new Uint8Array(3_000_000)]);
        return Promise.all([
          fetch(`/${odd}?${odd}`).then(({ url }) => url),
          text('/gzip'),
          text('/deflate'),
          text('/br'),
          text('/cancelled'),
          text('/range', { headers: { range: 'bytes=2-3' } }),
          text('/upload', { method: 'PUT', body: large.stream(), duplex: 'half' }),
          fetch('/refused', { method: 'POST', body: large }).then(({ status }) => status),
          text('/head', { headers: { 'x-large': 'x'.repeat(200_000) } }),
        ]);
      }, odd);
    },
    { url: app.url, odd },
    ['--allow', 'PUT(localhost/upload)', '--fail-on', 'none'],
  );
  assert.deepEqual(answers, ['packed', 'packed', 'packed', 'cancelled', '23', '3000000', 403, '200000']);
  assert.ok(
    app.received.some(({ url }) => app.url + url === sent),
    sent,
  );
  assert.ok(!app.saw('POST', '/refused'));
});

test('a page holds many streams and sockets open at once, and still loads more', async (t) => {
  const events = (_, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream', 'access-control-allow-origin': '*' }).write('data: 1\n\n');
  const apps = await Promise.all(
    Array.from({ length: 20 }, async () => takeSockets(await origin(t, { '/events': events }), (peer) => peer.send('1'))),
  );
  const { result } = await browse(
    async ({ page, hosts }) => {
      await page.goto(`http://${hosts[0]}`);
      return page.evaluate(async (hosts) => {
        const heard = (source) =>
          new Promise((resolve) => {
            source.onmessage = resolve;
          });
        const sources = hosts.flatMap((host) => [
          new WebSocket(`ws://${host}`),
          ...[1, 2, 3, 4].map(() => new EventSource(`http://${host}/events`)),
        ]);
        await Promise.all(sources.map(heard));
        return (await fetch('/more')).text();
      }, hosts);
    },
    { hosts: apps.map(({ host }) => host) },
  );
  assert.equal(result, 'ok');
});

test('a page that cannot be reached shows why, and what to do', async (t) => {
  const unknown = { tls: certificate() };
  const [untrusted, other, gone] = [await origin(t, {}, unknown), await origin(t, {}, unknown), await closedPort(t)];
  const run = await browse(
    async ({ page, urls }) => {
      const shown = [];
      for (const url of urls) {
        const tab = await page.context().newPage();
        await tab.goto(url).catch(() => tab.getByText(/--insecure-upstream|is its server running/).waitFor());
        shown.push(await tab.innerText('body'));
      }
      return shown;
    },
    { urls: [untrusted.url, gone.url, other.url] },
    ['--insecure-upstream', other.host],
  );
  assert.match(run.result[0], new RegExp(`not trusted.*--insecure-upstream ${untrusted.host}.*ERR_CERT_`, 's'));
  assert.match(run.result[1], /connection refused.*ERR_CONNECTION_REFUSED/s);
  assert.deepEqual([run.result[2], untrusted.received], ['ok', []]);
  assert.match(run.stderr, new RegExp(`${other.host} was not verified`));
});
