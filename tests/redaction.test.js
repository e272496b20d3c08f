// The origin gets the real secrets, and the run holds none. Every one here is made up.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { origin, serve } from './support/origin.js';
import { takeSockets } from './support/proxy.js';
import { launchBrowser } from './support/reviewer.js';
import { playwright, record, scratch } from './support/webwitness.js';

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

/** Every file of the run but its pictures, with bodies decompressed, and their names. */
function everything({ dir }) {
  const paths = readdirSync(dir, { recursive: true }).filter((path) => statSync(join(dir, path)).isFile());
  const read = (path) => (path.endsWith('.zst') ? execFileSync('zstd', ['-dcq', join(dir, path)]) : readFileSync(join(dir, path)));
  return [...paths, ...paths.filter((path) => !path.endsWith('.png')).map(read)].join('\n');
}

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
