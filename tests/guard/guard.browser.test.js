// The guard in front of real Chromium. Every verdict is read from what the origin received.
import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { certificate, origin, serve } from '../support/origin.js';
import { playwright, record, scratch, startRun, until, webwitness } from '../support/webwitness.js';

describe('the guard', { concurrency: 2 }, () => {
  test("a blank page left idle for 30 s passes, with the browser's own traffic dropped", async () => {
    const run = await record(
      [],
      playwright(({ sleep }) => sleep(30_000)),
    );
    assert.equal(run.status, 0, run.stderr);
    assert.deepEqual(
      [...run.guard(), ...run.network()].filter(({ decision }) => decision !== 'dropped'),
      [],
    );
  });

  for (const tls of [undefined, certificate()]) {
    test(`a 307 from an allowed POST to production is blocked at its second hop, over ${tls ? 'HTTPS' : 'HTTP'}`, async (t) => {
      const production = await origin(t, {}, { tls });
      const app = await origin(t, { '/order': serve('text/plain', '', { location: `${production.url}/order` }, 307) }, { tls });
      const flags = ['--allow-mutations', '--production', production.host, ...(tls ? ['--upstream-ca', tls.caFile] : [])];
      const run = await record(
        flags,
        playwright(
          async ({ page, url, forbidden }) => {
            await page.goto(url);
            const told = await page.evaluate(async () => {
              const response = await fetch('/order', { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{}' });
              return [response.status, response.headers.get('x-webwitness-blocked'), await response.text()];
            });
            await page.goto(forbidden);
            return [...told, await page.innerText('body')];
          },
          { url: app.url, forbidden: production.url },
        ),
      );
      assert.equal(run.status, 3, run.stderr);
      const [status, header, body, shown] = JSON.parse(run.stdout);
      assert.equal(status, 403);
      for (const text of [header, body, shown]) assert.match(text, /production host/);
      assert.match(body, /app is not at fault/);
      assert.deepEqual([app.saw('POST', '/order'), production.connections], [true, 0]);
      const hops = run.network().filter(({ method, url }) => method === 'POST' && url.endsWith('/order'));
      assert.deepEqual(
        hops.map(({ status, decision }) => [status, decision]),
        [
          [307, 'allowed'],
          [403, 'blocked'],
        ],
      );
      assert.ok(run.stderr.includes(`--allow-production 'POST(${production.host}/order)'`), run.stderr);
    });
  }

  test('on a GraphQL endpoint queries pass, the rest are writes, and the log names the operation', async (t) => {
    const app = await origin(t);
    const bodies = [
      { query: 'query Look { a }' },
      { query: 'query Search { a(text: "mutation { b }") }' },
      { query: '# query\nmutation Wipe { b }' },
      [{ query: 'query Look { a }' }, { query: 'mutation Add { b }' }],
      { operationName: 'Stored', extensions: { persistedQuery: { version: 1, sha256Hash: 'ab12' } } },
    ].map((body) => JSON.stringify(body));
    const run = await record(
      ['--graphql', `${app.host}/graphql`],
      playwright(
        async ({ page, url, bodies }) => {
          await page.goto(url);
          await page.evaluate(async (bodies) => {
            for (const body of bodies) await fetch('/graphql', { method: 'POST', headers: { 'content-type': 'application/json' }, body });
          }, bodies);
        },
        { url: app.url, bodies },
      ),
    );
    assert.deepEqual(
      app.received.filter(({ method }) => method === 'POST').map(({ body }) => String(body)),
      bodies.slice(0, 2),
    );
    assert.deepEqual(
      run
        .network()
        .filter(({ url }) => url.endsWith('/graphql'))
        .map(({ kind, operation }) => `${kind} ${operation}`)
        .sort(),
      ['read Look', 'read Search', 'write Look, Add', 'write Stored', 'write Wipe'],
    );
  });

  for (const flag of ['--proxy-server', '--proxy-bypass-list']) {
    test(`a browser wrapper that loses ${flag} ends the run before any client can navigate`, async (t) => {
      const [app, wrapper] = [await origin(t), join(scratch(), 'browser')];
      const mac = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
      const real = existsSync(mac) ? mac : '$(command -v chromium || command -v chromium-browser || command -v google-chrome)';
      const script = `#!/bin/sh\nfor word; do shift; case $word in ${flag}*) ;; *) set -- "$@" "$word";; esac; done\nexec "${real}" "$@"\n`;
      writeFileSync(wrapper, script, { mode: 0o755 });
      const run = await record(
        ['--browser', wrapper],
        playwright(({ page, url }) => page.goto(url), { url: app.url }),
      );
      assert.deepEqual([run.status, app.connections], [125, 0], run.stderr);
      assert.match(run.stderr, /does not use the guard's proxy/);
    });
  }

  test("a page's write waits for a person, lapses when the page gives up, and no page can reach the run's ports", async (t) => {
    const app = await origin(t, {
      '/give-up': (_, response) => {
        app.giveUp = () => response.end();
      },
    });
    const run = startRun(
      ['--wait-approval', '100', '--allow', 'read(*)'],
      playwright(
        async ({ page, url }) => {
          await page.goto(url);
          const own = [process.env.WEBWITNESS_PROXY, process.env.WEBWITNESS_CDP_URL.replace('ws', 'http')];
          return page.evaluate(async (own) => {
            const blocks = await Promise.all(own.map(async (url) => (await fetch(url)).headers.get('x-webwitness-blocked')));
            const leaving = new AbortController();
            fetch('/give-up').then(() => leaving.abort());
            await fetch('/abandoned', { method: 'POST', signal: leaving.signal }).catch(() => {});
            return [blocks, (await fetch('/order', { method: 'POST', body: 'item=1' })).status];
          }, own);
        },
        { url: app.url },
      ),
    );
    const cli = (...args) => webwitness(args, { cwd: run.cwd });
    const held = (path) => until(async () => JSON.parse((await cli('pending', '--json')).stdout).find(({ url }) => url.endsWith(path)));
    const abandoned = await held('/abandoned');
    (await until(() => app.giveUp))();
    const order = await held('/order');
    await until(() => run.guard().some(({ url }) => url.endsWith('/abandoned')));
    assert.deepEqual([order.step, order.body], [1, 'item=1']);
    assert.equal((await cli('approve', abandoned.id)).status, 2);
    assert.equal((await cli('approve', order.id)).status, 0);
    const [blocks, status] = JSON.parse((await run.ended).stdout);
    for (const reason of blocks) assert.match(reason, /own ports/);
    assert.deepEqual([status, app.received.filter(({ method }) => method === 'POST').map(({ path }) => path)], [200, ['/order']]);
  });

  test('a public page reaches loopback only by a top-level navigation', async (t) => {
    const tls = certificate();
    const app = await origin(t, {}, { tls });
    const run = await record(
      ['--allow-mutations', '--upstream-ca', tls.caFile],
      playwright(
        async ({ page, url }) => {
          const body = `<img src="${url}/image"><iframe src="${url}/frame"></iframe><a href="${url}/callback">back</a>`;
          await page.route('https://news.test/', (route) => route.fulfill({ contentType: 'text/html', body }));
          await page.goto('https://news.test/');
          await page.evaluate((url) => fetch(`${url}/fetch`, { method: 'POST' }), url);
          await page.click('a');
          await page.waitForURL(/callback/);
        },
        { url: app.url },
      ),
    );
    assert.deepEqual(
      app.received.map(({ path }) => path).filter((path) => path !== '/favicon.ico'),
      ['/callback'],
      run.stderr,
    );
    assert.equal(run.guard().filter(({ reason }) => reason.includes('public host')).length, 3);
  });

  test('the summary says what would allow each kind of block', async (t) => {
    const [app, production] = await Promise.all([origin(t), origin(t)]);
    const flags = ['--production', production.host, '--deny', 'any(*/denied)', '--ask', 'any(*/asked)', '--drop', 'write(*:9)'];
    const run = await record(
      flags,
      playwright(
        async ({ page, url, production }) => {
          await page.goto(url);
          await page.evaluate(async (production) => {
            for (const to of ['/denied', '/asked', production, 'http://elsewhere.test/']) await fetch(to);
            await fetch('/cart', { method: 'PUT' });
            for (const host of [location.host, '127.0.0.1:9']) {
              await new RTCPeerConnection({ iceServers: [{ urls: `stun:${host}` }] }).setLocalDescription();
            }
          }, production);
        },
        { url: app.url, production: production.url },
      ),
    );
    assert.deepEqual(
      [...run.stderr.matchAll(/to allow it: (.*)/g)].map(([, remedy]) => remedy),
      [
        'remove or narrow that deny rule',
        'approve it in `webwitness watch`',
        `--allow-production 'read(${production.host}/)'`,
        'leave out --loopback-only, or --resolve the name to loopback',
        `nothing can, but --drop 'write(${app.host})' keeps it from failing the run`,
      ],
    );
    assert.match(run.stderr, /--allow 'PUT\([^/]+\/cart\)'/);
  });

  test('misspelt settings stop a run before its command starts', async () => {
    const cwd = scratch();
    writeFileSync(join(cwd, 'webwitness.toml'), '\nalow = []\n');
    const run = await record([], ['echo', 'started'], { cwd });
    assert.deepEqual([run.status, run.stdout], [125, '']);
    assert.match(run.stderr, /webwitness\.toml:2: .*did you mean "allow"/);
  });
});

test('each procedure of a batch is judged, and a destructive link is a write', async (t) => {
  const app = await origin(t);
  const call = (method) => ({ jsonrpc: '2.0', id: method, method });
  const requests = [
    ['POST', '/trpc/audit.log,user.delete?batch=1', '{}'],
    ['POST', '/trpc/audit.log,audit.view?batch=1', '{}'],
    ['POST', '/rpc', JSON.stringify([call('audit.log'), call('user.delete')])],
    ['POST', '/rpc', JSON.stringify([call('audit.log')])],
    ['GET', '/posts/7/delete'],
    ['GET', '/admin?post=7&action=trash'],
    ['GET', '/drafts/7/delete'],
    ['GET', '/docs/api/delete'],
  ];
  const send = playwright(
    async ({ page, url, requests }) => {
      await page.goto(url);
      for (const [method, path, body] of requests) {
        await page.evaluate((it) => fetch(it.path, { ...it, headers: { 'content-type': 'application/json' } }), { method, path, body });
      }
    },
    { url: app.url, requests },
  );
  const link = ['--allow', `GET(${app.host}/drafts/*)`];
  for (const flags of [
    ['--allow', `POST(${app.host}/trpc/audit.*)`, '--allow', `POST(${app.host}/rpc#audit.log)`],
    ['--allow', `POST(${app.host})`, '--deny', `POST(${app.host}/trpc/user.delete)`, '--deny', `POST(${app.host}/rpc#user.delete)`],
  ]) {
    app.received.length = 0;
    const run = await record([...flags, ...link], send);
    assert.equal(run.status, 3, run.stderr);
    assert.deepEqual(
      app.received.filter(({ path }) => !['/', '/favicon.ico'].includes(path)).map(({ method, url, body }) => [method, url, String(body)]),
      [1, 3, 6, 7].map((place) => [requests[place][0], requests[place][1], requests[place][2] ?? '']),
    );
  }
});
