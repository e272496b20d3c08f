// The origin gets the real secrets, and the run holds none. Every one here is made up.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { diff } from '../support/diff.js';
import { origin, serve } from '../support/origin.js';
import { send, startProxy, takeSockets, withSettings } from '../support/proxy.js';
import { launchBrowser } from '../support/reviewer.js';
import { everything } from '../support/secrets.js';
import { playwright, record, scratch, until, webwitness } from '../support/webwitness.js';

const CLAIMS = Buffer.from('{"sub":"7"}').toString('base64url');
const SECRETS = {
  password: 'correct horse&battery',
  bearer: 'bearer-4f9a1c77e2b0',
  cookie: 'cookie-7c9e66797425',
  query: 'query-0d13aa51',
  json: 'json-key-93b1d2',
  socket: 'socket-token-5512',
  signature: 'c2lnbmF0dXJlLW1hZGUtdXA',
  variable: 'from the environment',
  argument: 'argument-8810ab',
};
const CODE = 'const options = { password: field.value, token: "none" };';
const SIGN_IN = `<label>Password <input id="field" type="password"></label><button id="show">Show</button><button id="enter">Sign in</button><p id="echo"></p>
  <script src="/app.js"></script>
  <script>
    show.onclick = () => { field.type = 'text'; console.log('typed', field.value); };
    enter.onclick = async () => {
      const { bearer, query, json, socket, variable } = window.secrets;
      const body = JSON.stringify({ api_key: json, note: field.value });
      const { jwt } = await (await fetch('/session?token=' + query, { method: 'POST', headers: { authorization: 'Bearer ' + bearer }, body })).json();
      await fetch('/search?q=' + encodeURIComponent(field.value));
      const peer = new WebSocket(location.origin.replace('http', 'ws'));
      peer.onopen = () => peer.send(JSON.stringify({ token: socket }));
      peer.onmessage = () => { echo.textContent = [field.value, jwt, variable].join(' / '); };
    };
  </script>`;

test('no text file or body holds a password, token, cookie or named variable', async (t) => {
  const app = takeSockets(
    await origin(t, {
      '/': serve('text/html', SIGN_IN, { 'set-cookie': `sid=${SECRETS.cookie}` }),
      '/app.js': serve('text/javascript', CODE),
      '/session': serve('application/json', JSON.stringify({ jwt: `eyJhbGciOiJIUzI1NiJ9.${CLAIMS}.${SECRETS.signature}` })),
    }),
    (peer) => peer.on('message', () => peer.send('welcome')),
  );
  const cwd = scratch();
  writeFileSync(join(cwd, 'webwitness.toml'), 'redact_env = ["SHOP_KEY"]\n');
  const command = playwright(
    async ({ page, url, secrets }) => {
      await page.goto(url);
      await page.evaluate((values) => {
        window.secrets = values;
      }, secrets);
      await page.getByLabel('Password').pressSequentially(secrets.password);
      await page.click('#show');
      await page.click('#enter');
      await page.waitForSelector('#echo:not(:empty)');
    },
    { url: app.url, secrets: SECRETS },
  );
  const run = await record(['--allow', `write(${app.host})`], [...command, '--api-key', SECRETS.argument], {
    cwd,
    env: { SHOP_KEY: SECRETS.variable },
  });
  assert.equal(run.status, 0, run.stderr);

  const { url, headers, body } = app.received.find(({ method }) => method === 'POST');
  assert.deepEqual(
    [url, headers.authorization, headers.cookie, JSON.parse(body), app.heard],
    [
      `/session?token=${SECRETS.query}`,
      `Bearer ${SECRETS.bearer}`,
      `sid=${SECRETS.cookie}`,
      { api_key: SECRETS.json, note: SECRETS.password },
      [`{"token":"${SECRETS.socket}"}`],
    ],
  );
  const stored = everything(run) + run.stderr;
  assert.deepEqual(
    [...Object.values(SECRETS), 'battery', 'correct'].filter((secret) => stored.includes(secret)),
    [],
  );
  assert.equal(run.steps()[1].label, 'type "REDACTED" in Password');
  assert.ok(stored.includes(CODE), 'a script stays as it was');
  assert.ok(stored.includes(`.${CLAIMS}.REDACTED`), 'a JWT still decodes');
});

test('masked elements, revealed passwords and payment frames are painted out of screenshots', async (t) => {
  const red = 'background: red; border: 0; position: absolute; width: 100px; height: 50px; top: 0';
  const app = await origin(t, {
    '/': `<div class="card" style="${red}; left: 0"></div><input type="password" value="short" style="${red}; left: 200px">
      <iframe src="https://js.stripe.com/v3/card" style="${red}; left: 400px"></iframe><div style="${red}; left: 600px"></div>`,
  });
  const cwd = scratch();
  writeFileSync(join(cwd, 'webwitness.toml'), 'mask = [".card"]\n');
  const run = await record(
    [],
    playwright(
      async ({ page, url, mark }) => {
        // The frame is answered here, so its host is never asked for.
        await page.route('https://js.stripe.com/**', (route) =>
          route.fulfill({ contentType: 'text/html', body: '<input value="4242 4242">' }),
        );
        await page.goto(url);
        await page.evaluate(() => {
          document.querySelector('input').type = 'text';
        });
        await mark('shown');
      },
      { url: app.url },
    ),
    { cwd },
  );
  const { after } = run.steps().at(-1);
  assert.doesNotMatch(run.file(after.dom), /short|4242/);

  const browser = await launchBrowser();
  t.after(() => browser.close());
  const isRed = await (
    await browser.newPage()
  ).evaluate(
    async (bytes) => {
      const canvas = new OffscreenCanvas(800, 100).getContext('2d');
      canvas.drawImage(await createImageBitmap(new Blob([Uint8Array.from(bytes)])), 0, 0);
      return [90, 290, 490, 690].map((x) => canvas.getImageData(x, 45, 1, 1).data[0] === 255);
    },
    [...readFileSync(join(run.dir, after.screenshot))],
  );
  assert.deepEqual(isRed, [false, false, false, true]);
});

test('a field is known by its label or its autocomplete, in the step, the page and what is posted', async (t) => {
  const app = await origin(t, {
    '/': `<form method="post" action="/pay"><label>Card number <input name="n"></label><input name="f2" autocomplete="cc-csc" id="short">
      <label>City <input name="city" role="combobox" autocomplete="new-password"></label>
      <input name="f3" role="combobox" autocomplete="one-time-code" id="listed"><button>Pay</button></form>`,
  });
  const pay = async ({ page, url }) => {
    await page.goto(url);
    await page.getByLabel('Card number').fill('9900 1122 3344');
    await page.fill('#short', '7315');
    await page.getByLabel('City').fill('Oslo');
    await page.fill('#listed', '640281');
    await page.click('button');
    await page.waitForURL('**/pay');
  };
  const run = await record(['--allow-mutations'], playwright(pay, { url: app.url }));
  assert.equal(`${app.received.find(({ method }) => method === 'POST').body}`, 'n=9900+1122+3344&f2=7315&city=Oslo&f3=640281');
  assert.match(everything(run), /n=REDACTED_\d+&f2=REDACTED_\d+&city=Oslo&f3=REDACTED_\d+/);
  assert.doesNotMatch(everything(run), /9900.1122|"7315"|=7315|["=]640281/);
  assert.match(everything(run), /value="Oslo"/, 'a combobox that only turns suggestions off holds no password');
});

test('a password that is an ordinary word leaves its own places alone, with one warning, and the run replays', async (t) => {
  const app = await origin(t, {
    '/': '<form method="post" action="/account/password"><input type="password" name="p"><button>Change password</button></form>',
  });
  const change = async ({ page, url }) => {
    await page.goto(url);
    await page.locator('input').pressSequentially('password');
    await page.click('button');
    await page.getByText('ok', { exact: true }).waitFor();
  };
  const [cwd, command] = [scratch(), playwright(change, { url: app.url })];
  const run = await record(['--allow-mutations'], command, { cwd });
  assert.match(everything(run), /<input name="p" type="password" value="REDACTED">[^]*Change password/);
  assert.match(everything(run), /^p=REDACTED_\d+$/m);
  assert.ok(run.network().some(({ url }) => url === `${app.url}/account/password`));
  assert.equal(run.stderr.match(/ordinary word/g).length, 1);
  const replayed = await record(['--allow-mutations', '--replay', 'run'], command, { cwd, id: 'replayed' });
  assert.deepEqual([replayed.status, replayed.manifest().counts.replay_misses], [0, 0], replayed.stderr);
});

test('replay tells page tokens apart, and a diff takes no new session for a change', async (t) => {
  const cwd = scratch();
  const json = (value) => serve('application/json', JSON.stringify(value));
  const read = async (id, session, order, flags = []) => {
    const pages = ['first', 'second'].map((title) => ({ title, pageToken: `${session}${title}7c9e` }));
    app.routes['/'] = serve('application/json', JSON.stringify(pages), { 'set-cookie': `sid=${session}` });
    app.routes['/page'] = (request, response) =>
      json(pages.find(({ pageToken }) => request.url.endsWith(pageToken)).title)(request, response);
    const proxy = await startProxy(t, flags, { cwd, id });
    if (id === 'b') await send(proxy, `${app.url}/favicon.ico?token=one-more-5ecret`);
    const [tokens, titles] = [JSON.parse((await send(proxy, `${app.url}/`)).text), []];
    for (const at of order) titles.push(JSON.parse((await send(proxy, `${app.url}/page?pageToken=${tokens[at].pageToken}`)).text));
    await proxy.stop();
    return titles;
  };
  const app = await origin(t);
  await read('a', '9f8e7d6c', [0, 1]);
  await read('b', '1a2b3c4d', [0, 1]);
  assert.deepEqual(await read('replayed', '', [1, 0], ['--replay', 'a']), ['second', 'first']);
  assert.equal((await diff(cwd, 'a', 'b')).verdict, 'same');
});

test('no credential leaves by the command, a rule, the journal or stderr', async (t) => {
  const app = await origin(t);
  const curl = ['curl', '-s', '-u', 'bob:plum-jam-77', '-H', 'Cookie: sid=tea-4-two', '-H', 'X-Auth: bearer-4f9a1c77', '-d', 'a=1'];
  const run = await record(
    ['--proxy-env', '--allow', `POST(${app.host}/hook/env-key-5512)`],
    ['sh', '-c', '"$@" >/dev/null; "$@"/../../env-key-5512', 'sh', ...curl, `${app.url}/hook/x/bearer-4f9a1c77`],
    { ...withSettings('redact_env = ["HOOK"]'), env: { HOOK: 'env-key-5512', WEBWITNESS_LOG: 'debug' } },
  );
  assert.deepEqual(
    run.guard().map(({ decision }) => decision),
    ['blocked', 'allowed'],
  );
  assert.doesNotMatch(everything(run) + run.stderr, /plum-jam|tea-4-two|4f9a1c77|key-5512/);
});

test('"always" writes the rule that it showed, which holds no secret and lets the next such request through', async (t) => {
  const [app, place] = [await origin(t), withSettings('')];
  const post = (proxy, signature) => send(proxy, `${app.url}/hook/eyJhbGciOiJIUzI1NiJ9.${CLAIMS}.${signature}`, { method: 'POST' });
  const proxy = await startProxy(t, ['--wait-approval', '60'], place);
  const answer = post(proxy, SECRETS.signature);
  const held = await until(async () => JSON.parse((await webwitness(['pending', '--json'], place)).stdout)[0]);
  await webwitness(['approve', '--always', held.id], place);
  assert.equal((await answer).status, 200);
  assert.deepEqual(held.rules, [`POST(${app.host}/hook/*)`]);
  assert.equal(readFileSync(join(place.cwd, 'webwitness.toml'), 'utf8').match(/"(.*)"/)[1], held.rules[0]);
  assert.equal((await post(await startProxy(t, [], { ...place, id: 'next' }), 'YW5vdGhlcg')).status, 200);
});

test('a mask that is not a selector leaves gaps, no typed text and no console error', async (t) => {
  const app = await origin(t, { '/': '<input aria-label="Note"><button>Save</button>' });
  const cwd = scratch();
  writeFileSync(join(cwd, 'webwitness.toml'), 'mask = ["td:contains(Teapot)"]\n');
  const type = async ({ page, url }) => {
    await page.goto(url);
    await page.fill('input', 'private words');
    await page.click('button');
  };
  const run = await record([], playwright(type, { url: app.url }), { cwd });
  assert.match(run.stderr, /0 console errors/);
  assert.match(run.file('steps.jsonl'), /`mask` cannot be applied/);
  assert.doesNotMatch(run.file('steps.jsonl'), /private words/);
});
