// A script sees the same wrapped as alone: failures, certificates, headers, popups and navigations.
import assert from 'node:assert/strict';
import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import test from 'node:test';
import { certificate, closedPort, origin, serve } from '../support/origin.js';
import { listen, withSettings } from '../support/proxy.js';
import { bare } from '../support/reviewer.js';
import { ROOT, playwright, record, scratch, sleep } from '../support/webwitness.js';

const tls = certificate();

/** Requires `drive` to give the same alone and wrapped. Returns the run, with that as its `result`. */
async function asBare(drive, values, flags = []) {
  const [alone, run] = await Promise.all([bare(drive, values), record(flags, playwright(drive, values))]);
  assert.deepEqual(JSON.parse(run.stdout || assert.fail(run.stderr)), alone);
  return Object.assign(run, { result: alone });
}

test('a failure reaches the page and the client as the same network error, and the summary gives its cause', async (t) => {
  const raw = async (act) =>
    `http://127.0.0.1:${await listen(
      t,
      net.createServer((peer) => peer.once('data', () => act(peer))),
    )}`;
  const [app, gone, untrusted] = [await origin(t), await closedPort(t), await origin(t, {}, { tls })];
  const urls = [
    gone.url,
    await raw((peer) => peer.resetAndDestroy()),
    await raw((peer) => peer.end()),
    untrusted.url,
    `https://${app.host}`,
  ];

  async function visit({ page, home, urls }) {
    const seen = [];
    for (const url of urls) {
      const tab = await page.context().newPage();
      await tab.goto(home);
      const failing = tab.waitForEvent('requestfailed');
      const fetched = await tab.evaluate((url) => fetch(`${url}/data`, { mode: 'no-cors' }).then(({ status }) => status, String), url);
      seen.push([fetched, (await failing).failure().errorText, await tab.goto(url).catch(({ message }) => message.match(/net::\w+/)[0])]);
    }
    return seen;
  }
  const run = await asBare(visit, { home: app.url, urls }, ['--fail-on', 'http-error']);
  const errors = ['CONNECTION_REFUSED', 'CONNECTION_RESET', 'EMPTY_RESPONSE', 'CERT_AUTHORITY_INVALID', 'SSL_PROTOCOL_ERROR'].map(
    (it) => `ERR_${it}`,
  );
  assert.deepEqual(
    run.result,
    errors.map((error) => ['TypeError: Failed to fetch', `net::${error}`, `net::${error}`]),
  );
  assert.deepEqual(
    run
      .network()
      .filter(({ url }) => url.endsWith('/data'))
      .map(({ status, net_error: error }) => [status, error]),
    errors.map((error) => [null, error]),
  );
  assert.equal(run.status, 3);
  assert.match(run.stderr, new RegExp(`× failed GET ${gone.url}/data: connection refused by ${gone.host}`));
  assert.match(run.stderr, /failed GET .* is not trusted.*--upstream-ca/);
  assert.doesNotMatch(run.stderr.split('\n').slice(1).join('\n'), /--clock|freeze/);
  const shown = run.file(run.steps().find(({ label }) => label === `navigate to ${gone.url}/`).after.dom);
  assert.match(shown, /connection refused by[^]*^ +ERR_CONNECTION_REFUSED$/m);

  const replayed = await record(['--replay', run.dir], playwright(visit, { home: app.url, urls }));
  assert.deepEqual(JSON.parse(replayed.stdout), run.result, replayed.stderr);
});

test('a write that its origin hangs up on fails, and is not sent again', async (t) => {
  const app = await origin(t, { '/pay': (request) => request.socket.destroy() });
  const pay = async ({ page, url }) => {
    await page.goto(url);
    return page.evaluate(() => fetch('/pay', { method: 'POST', body: 'x'.repeat(3e6) }).then(({ status }) => status, String));
  };
  const run = await record(['--allow-mutations'], playwright(pay, { url: app.url }));
  assert.equal(run.stdout, '"TypeError: Failed to fetch"\n', run.stderr);
  assert.equal(app.received.filter(({ path }) => path === '/pay').length, 1);
});

test("a context that ignores certificate errors gets through and sees the origin's certificate, and no other does", async (t) => {
  const app = await origin(t, {}, { tls });
  const run = await asBare(
    async ({ browser, page, url }) => {
      const [lax, strict] = await Promise.all([true, false].map((ignoreHTTPSErrors) => browser.newPage({ ignoreHTTPSErrors })));
      const open = (tab) =>
        tab.goto(url).then(
          async (response) => [await response.securityDetails(), await response.serverAddr()],
          ({ message }) => message.match(/net::\w+/)[0],
        );
      return [await open(lax), ...(await Promise.all([strict, lax, page].map(open)))];
    },
    { url: app.url },
  );
  const [[details, address], strict, , usual] = run.result;
  assert.deepEqual(
    [details.issuer, address.port, strict, usual],
    ['mock authority', app.port, ...Array(2).fill('net::ERR_CERT_AUTHORITY_INVALID')],
  );
  assert.deepEqual(run.manifest().warnings, [`the certificate of ${app.host} was not verified (the client ignores certificate errors)`]);
});

test('a client and an origin see the same headers', async (t) => {
  const app = await origin(t, { '/': (request, response) => response.end(Object.keys(request.headers).sort().join()) });
  const { result } = await asBare(
    async ({ page, url }) => {
      const response = await page.goto(url);
      const names = async (message) => Object.keys(await message.allHeaders()).sort();
      return [await names(response.request()), await names(response), await response.text()];
    },
    { url: app.url },
  );
  assert.ok(result.every((names) => names.includes('connection')));
});

test('a popup has all that its context was given before its opener can look', async (t) => {
  const app = await origin(t);
  const { result } = await asBare(
    async ({ browser, url }) => {
      const context = await browser.newContext({ hasTouch: true });
      await context.addInitScript('window.given = 7');
      await context.exposeFunction('double', (number) => 2 * number);
      const page = await context.newPage();
      await page.goto(url);
      const look = async () => {
        const popup = window.open('about:blank');
        return [popup.given, 'ontouchstart' in popup, await popup.double?.(4)];
      };
      return [await page.evaluate(look), await page.evaluate(look), await page.evaluate(look)];
    },
    { url: app.url },
  );
  assert.deepEqual(result, Array(3).fill([7, true, 8]));
});

test('a navigation interrupts one that is pending, and both are steps', async (t) => {
  const app = await origin(t, { '/slow': (_, response) => sleep(2000).then(() => response.end('slow')) });
  const run = await asBare(
    async ({ page, url }) => {
      await page.goto(url);
      const requested = page.waitForRequest('**/slow');
      const slow = page.goto(`${url}/slow`).then(
        () => 'loaded',
        ({ message }) => message.match(/net::\w+/)[0],
      );
      await requested;
      await page.goto(`${url}/next`);
      return slow;
    },
    { url: app.url },
  );
  assert.equal(run.result, 'net::ERR_ABORTED');
  assert.deepEqual(
    run.steps().map(({ label, gap }) => [label.replace(app.url, ''), gap]),
    ['/', '/slow', '/next'].map((path) => [`navigate to ${path}`, undefined]),
  );
});

test('the refusal of a large upload names the setting that lifts it', async (t) => {
  const [app, file] = [await origin(t, { '/': '<input type="file">' }), join(scratch(), 'film.mp4')];
  writeFileSync(file, '');
  truncateSync(file, 120 << 20);
  const upload = async ({ page, context, url, file }) => {
    await page.goto(url);
    const session = await context.newCDPSession(page);
    const { result } = await session.send('Runtime.evaluate', { expression: 'document.querySelector("input")' });
    const refusal = await session
      .send('DOM.setFileInputFiles', { objectId: result.objectId, files: [file] })
      .catch(({ message }) => message);
    return (await page.evaluate(() => document.querySelector('input').files[0]?.size)) ?? refusal;
  };
  const command = playwright(upload, { url: app.url, file });
  const [usual, lifted] = await Promise.all([record([], command), record([], command, withSettings('max_upload_size = "1 GiB"'))]);
  assert.match(usual.stdout, /raise max_upload_size in webwitness\.toml/);
  assert.equal(Number(lifted.stdout), 120 << 20, lifted.stderr);
});

test("the browser's own commands print the DOM, a picture and a PDF, behind the guard", async (t) => {
  const app = await origin(t, { '/': `<!doctype html><script>document.title = 6 * 7; navigator.sendBeacon('/order', 'tea')</script>` });
  const run = await record([], ['sh', '-c', `"$CHROME_BIN" --headless --dump-dom --screenshot=page.png --print-to-pdf ${app.url}`]);
  assert.match(run.stdout, /^<!DOCTYPE html>\n<html><head>.*<title>42<\/title>/, run.stderr);
  assert.deepEqual(
    ['page.png', 'output.pdf'].map((name) => readFileSync(join(run.cwd, name), 'latin1').slice(1, 4)),
    ['PNG', 'PDF'],
  );
  assert.deepEqual(
    run.steps().map(({ label }) => label),
    [`navigate to ${app.url}`],
  );
  assert.ok(!app.saw('POST', '/order'));
});

test("a client's coverage holds the page's scripts alone", async (t) => {
  const app = await origin(t, { '/': '<script>onclick = () => 1</script>' });
  const { result } = await asBare(
    async ({ page, url }) => {
      await page.coverage.startJSCoverage({ resetOnNavigation: false });
      await page.goto(url);
      await page.mouse.click(5, 5);
      return (await page.coverage.stopJSCoverage()).map(({ url }) => url);
    },
    { url: app.url },
  );
  assert.deepEqual(result, [`${app.url}/`]);
});

test('with Puppeteer, a service worker ends and a missing file is set', async (t) => {
  const app = await origin(t, { '/': '<input type="file">', '/worker.js': serve('text/javascript', '') });
  const script = `const browser = await require('puppeteer').launch();
    const page = await browser.newPage();
    await page.goto('${app.url}/');
    for (const end of [() => page.evaluate(() => registration.unregister()), async (target) => (await target.worker()).close()]) {
      const started = browser.waitForTarget((target) => target.type() === 'service_worker');
      await page.evaluate(async () => void (window.registration = await navigator.serviceWorker.register('/worker.js')));
      const target = await started;
      await page.waitForFunction(() => registration.active?.state === 'activated');
      await Promise.all([new Promise((resolve) => browser.on('targetdestroyed', (it) => it === target && resolve())), end(target)]);
    }
    await (await page.$('input')).uploadFile('missing.txt');
    console.log(await page.$eval('input', ({ files }) => files[0].name));
    await browser.close();`;
  const run = await record([], [process.execPath, '-e', `(async () => { ${script} })()`], {
    env: { NODE_PATH: join(ROOT, 'node_modules') },
  });
  assert.deepEqual([run.status, run.stdout], [0, 'missing.txt\n'], run.stderr);
});
