// A secret that a run knows is in none of its files or pictures, whenever it was learnt. Every one here is made up.
import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { diff } from '../support/diff.js';
import { html, server } from '../support/mcp.js';
import { origin, serve } from '../support/origin.js';
import { takeSockets } from '../support/proxy.js';
import { INK_STYLE, assertAbsent, everything, ink, picturesWithSecrets } from '../support/secrets.js';
import { playwright, record, scratch, startRun, until, webwitness } from '../support/webwitness.js';
import { writeRun } from '../support/written-run.js';

const token = (letter) => ['ghp', letter.repeat(35) + '7'].join('_');
const picture = (run, capture) => readFileSync(join(run.dir, capture.screenshot));

test('two runs that differ only in their secrets have equal DOM files and pictures, which show none', async (t) => {
  const [app, other, cwd] = [await origin(t), await origin(t), scratch()];
  const pay = async ({ page, url, card, cvc, password, mark }) => {
    await page.goto(url);
    await page.getByLabel('Card number').fill(card);
    await page.getByLabel('CVC').fill(cvc);
    await page.getByLabel('Password').fill(password);
    await page.evaluate(() => scrollTo(0, 150));
    await mark('scrolled');
  };
  const recordWith = (id, letter, values, font = 'monospace') => {
    const shown = `<span class="secret">${token(letter)}</span>`;
    other.routes['/'] = INK_STYLE + shown;
    app.routes['/'] =
      `<!DOCTYPE html>${INK_STYLE}<style>* { font-family: ${font} } i::after { content: '${token(letter)}' }</style><body style="height: 2000px">
      <div style="height: 160px"></div><label>Card number <input></label> <label>CVC <input size="3"></label> <label>Password <input type="password"></label>
      <p>Your token is ${shown}, <b class="stays">so keep it</b>. <i class="secret"></i>
      <p style="position: fixed; top: 0; right: 0">${shown}</p>
      <div style="height: 60px; overflow: auto"><p style="margin-top: 70px">${shown}</div><b class="stays">Under the scroller</b>
      <p><select><option>${token(letter)}</select> <textarea>key: ${token(letter)}</textarea>
      <div><template shadowrootmode="closed"><b style="color: red">${token(letter)}</b></template></div>
      <iframe src="http://localhost:${other.port}" width="600" height="50" style="border: 9px solid; padding: 5px"></iframe>`;
    return record([], playwright(pay, { url: app.url, ...values }), { cwd, id });
  };
  const first = { card: '4242 4242 4242 4242', cvc: '731', password: 'tea-4-two' };
  const second = { card: '5555 5555 5555 4444', cvc: '208', password: 'a much longer 1' };
  const [a, b] = [await recordWith('a', 'i', first), await recordWith('b', 'W', second)];
  assert.deepEqual([a.status, picturesWithSecrets(a), picturesWithSecrets(b)], [0, [], []], a.stderr);
  assert.ok(ink(picture(a, a.steps().at(-1).after)).blue > 1000, 'what is no secret stays');
  a.steps().forEach(({ after }, index) => {
    const others = b.steps()[index].after;
    assert.equal(a.file(after.dom), b.file(others.dom));
    assert.ok(picture(a, after).equals(picture(b, others)), after.screenshot);
  });

  await recordWith('narrow', 'i', first, 'serif');
  await recordWith('wide', 'n', second, 'serif');
  const found = await diff(cwd, 'narrow', 'wide');
  assert.equal(found.verdict, 'same', JSON.stringify(found.differences));
});

test('of a long text only the lines with a secret are painted, and a dialog over one is not', async (t) => {
  const app = await origin(t, {
    '/lines': `${INK_STYLE}<pre class="stays">first 😀 line\n${token('a')}\nlast line</pre>`,
    '/plain': `${INK_STYLE}<pre class="stays">first 😀 line\n\nlast line</pre>`,
    '/covered': `${INK_STYLE}<p class="secret">${token('a')}</p><div class="stays" style="position: fixed; inset: 0 auto auto 99px; padding: 20px; background: white">Saved</div>`,
  });
  const visit = async ({ page, url }) => {
    for (const path of ['/lines', '/plain', '/covered']) await page.goto(url + path);
  };
  const run = await record([], playwright(visit, { url: app.url }));
  const [lines, plain, covered] = run.steps().map(({ after }) => ink(picture(run, after)));
  assert.deepEqual([lines, covered.red, covered.blue > 100], [plain, 0, true]);
});

const LATE = { password: 'Tiger-Lamp-42', key: 'k3y9f8e7d6c5b4a' };
async function appThatShowsSecretsFirst(t) {
  const app = await origin(t, {
    '/': `${INK_STYLE}<p class="secret">${LATE.password}</p><p><a class="secret" href="/next?ref=${LATE.key}">${LATE.key}</a></p><p class="stays">Welcome</p>
      <script>console.log('issued ${LATE.key}'); fetch('/account'); new WebSocket(location.origin.replace('http', 'ws'))</script>`,
    '/account': serve('application/json', JSON.stringify({ note: LATE.password, packed: btoa(JSON.stringify({ v: LATE.key })) })),
    '/next': `<input type="password"><button onclick="fetch('/data', { headers: { 'x-api-key': window.key } })">Go</button>`,
  });
  return takeSockets(app, (peer) => peer.send(Buffer.from(`\0${LATE.key}`)));
}
const useSecretsLater = async ({ page, url, password, key, browser, mark, waits }) => {
  console.log('using', key);
  await page.goto(url, { waitUntil: 'networkidle' });
  // A mark returns once its picture is on disk, so there is one to redact when the run is killed.
  if (waits) await mark('shown');
  await page.click('a');
  await page.evaluate((it) => (window.key = it), key);
  await page.fill('input', password);
  await Promise.all([page.waitForResponse('**/data'), page.click('button')]);
  if (waits) await new Promise((resolve) => browser.on('disconnected', resolve));
};

test('a secret that is learnt late is removed from all that came before', async (t) => {
  const app = await appThatShowsSecretsFirst(t);
  const run = await record([], playwright(useSecretsLater, { url: app.url, ...LATE }));
  assert.equal(run.status, 0, run.stderr);
  const hidden = [btoa(JSON.stringify({ v: LATE.key })), btoa(`\0${LATE.key}`)];
  assertAbsent(everything(run), [...Object.values(LATE), ...hidden]);
  assert.deepEqual(picturesWithSecrets(run), []);
  assert.ok(ink(picture(run, run.steps()[0].after)).blue > 100);
  for (const command of [['verify'], ['export', 'har'], ['diff', 'run', 'run']]) {
    assert.equal((await webwitness(command, { cwd: run.cwd })).status, 0, `${command}`);
  }
});

test('a killed run loses its late secrets before it is packed, and says so', async (t) => {
  const app = await appThatShowsSecretsFirst(t);
  const run = startRun([], playwright(useSecretsLater, { url: app.url, ...LATE, waits: true }));
  await until(() => run.network().some(({ url }) => url.endsWith('/data')) && run.output().length);
  assert.notDeepEqual(picturesWithSecrets(run), []);
  run.child.kill('SIGKILL');
  await until(() => run.child.signalCode);
  const packed = await webwitness(['pack', '-o', 'run.tar.zst'], { cwd: run.cwd });
  assert.match(packed.stderr, /killed before it was sealed; the secrets that it had learnt were removed/);
  const elsewhere = scratch();
  await webwitness(['unpack', join(run.cwd, 'run.tar.zst')], { cwd: elsewhere });
  const unpacked = { dir: join(elsewhere, 'runs/run') };
  assertAbsent(everything(unpacked), Object.values(LATE));
  assert.deepEqual(picturesWithSecrets(unpacked), []);
});

test('a run whose machine went down is redacted as far as its files and the environment allow', async () => {
  const cwd = scratch();
  const dir = writeRun(cwd, 'run', { manifest: { status: 'running' }, steps: [{ label: 'click', after: { text: `key ${LATE.key}` } }] });
  rmSync(join(dir, 'SHA256SUMS'), { force: true });
  // A step's files are written before its line.
  writeFileSync(join(dir, `steps/002-click-${LATE.key}.after.html`), 'Unlisted');
  const { status, stderr } = await webwitness(['report', '-o', 'report.html'], { cwd, env: { SHOP_API_KEY: LATE.key } });
  assert.equal(status, 0, stderr);
  assert.match(stderr, /redacted again as far as its own files allow/);
  assertAbsent(everything({ dir }), [LATE.key]);
  assert.match(readFileSync(join(dir, 'run.json'), 'utf8'), /may still stand in its earlier steps/);
});

test('variables, typed codes, links, columns and flat payloads lose their secrets, and ordinary data stays', async (t) => {
  const env = {
    DEPLOY_TOKEN: 'dpl-5512ab',
    PGPASSWORD: 'swordfish',
    SHOW_SECRET: 'true',
    AUTH_TOKEN: '8080',
    POSTGRES_PASSWORD: 'postgres',
  };
  const boxes = Array.from(
    { length: 6 },
    (_, at) => `<input maxlength="1" ${at ? '' : 'autocomplete="one-time-code"'} oninput="nextSibling?.focus()">`,
  );
  const app = await origin(t, {
    '/reset-password/Zk81hQp0x7Lm2': `${INK_STYLE}<p class="secret">db: ${env.PGPASSWORD}</p><p>postgres on 8080 is true, at 12.9041</p>
      <table><tr><th>User<th>API key<tr><td>ann1990<td><code class="secret">9f8e7d6c5b</code></table>
      <div id="code">${boxes.join('')}</div><label>Count <input name="count" class="stays" value="9"></label>
      <input id="first" type="password" oninput="echo.value = value"> <output id="echo" class="secret"></output> <input id="second" type="password">
      <button onclick="fetch('/said/' + second.value + '?q=' + [...code.children].map((box) => box.value).join('')); fetch('/users.csv'); fetch('/__data.json')">Go</button>`,
    '/users.csv': serve('text/csv', 'email,password\nann@shop.test,Marzipan\n'),
    '/__data.json': serve('application/json', '[{"refreshToken":1,"name":2},"rt-77ab01","Ann"]'),
  });
  const drive = async ({ page, url }) => {
    console.log(process.env.DEPLOY_TOKEN, process.cwd());
    await page.goto(`${url}/reset-password/Zk81hQp0x7Lm2`);
    await page.locator('#code input').first().focus();
    await page.keyboard.type('904172', { delay: 30 });
    await page.locator('#first').pressSequentially('monkey');
    await page.fill('#second', 'ab12cd');
    await Promise.all([page.waitForResponse('**/__data.json'), page.click('button')]);
  };
  const cwd = scratch();
  const run = await record([], playwright(drive, { url: app.url }), { cwd, env: { ...env, PWD: cwd } });
  assert.equal(run.status, 0, run.stderr);
  const exported = await Promise.all(['har', 'playwright', 'markdown'].map((format) => webwitness(['export', format], { cwd })));
  const stored = everything(run) + exported.map(({ stdout }) => stdout).join();
  assertAbsent(stored, ['dpl-5512ab', 'swordfish', 'Zk81hQp0x7Lm2', '9f8e7d6c5b', '=904172', 'monkey', 'ab12cd', 'Marzipan', 'rt-77ab01']);
  assert.deepEqual(picturesWithSecrets(run), []);
  const page = run.file(run.steps().at(-1).after.dom);
  assert.equal(page.match(/maxlength="1".* value="REDACTED"/g).length, 6);
  assert.doesNotMatch(run.file('steps.jsonl'), /type \\"\d/);
  for (const kept of [
    'postgres on 8080 is true, at 12.9041',
    'ann1990',
    'value="9"',
    'ann@shop.test',
    '"name":2},"REDACTED',
    '"Ann"',
    cwd,
  ]) {
    assert.ok(stored.includes(kept), kept);
  }
});

test('a code leaves no digit in boxes that only mention it, or in slots that are drawn beside one field', async (t) => {
  const boxes = [1, 2, 3, 4, 5, 6].map(
    (at) => `<input style="width: 30px" aria-label="Please enter OTP character ${at}" oninput="nextSibling?.focus()">`,
  );
  const app = await origin(t, {
    '/': `${INK_STYLE}<div id="boxes">${boxes.join('')}</div><p id="slots" class="secret"></p>
      <input id="otp" autocomplete="one-time-code" onfocus="dispatchEvent(new Event('input'))"
        oninput="slots.innerHTML = value.replace(/./g, '<b>$&</b>')">
      <img class="secret" width="400" height="40" alt="otpauth://totp/Shop?secret=JBSWY3DPEHPK3PXP">`,
  });
  const drive = async ({ page, url }) => {
    await page.goto(url);
    await page.locator('#boxes input').first().focus();
    await page.keyboard.type('862047', { delay: 30 });
    await page.click('#otp');
    await page.mouse.click(5, 500);
    await page.fill('#otp', '135913');
  };
  const run = await record([], playwright(drive, { url: app.url }));
  assert.doesNotMatch(run.file(run.steps().at(-1).after.dom), /value="\d|^ *\d$/m);
  assert.deepEqual(picturesWithSecrets(run), []);
  const labels = run.steps().map(({ label }) => label);
  assert.doesNotMatch(labels.join('\n'), /type "\d/);
  assert.equal(labels.filter((label) => /^(type|clear).* otp$/.test(label)).length, 1, labels.join('\n'));
});

test("a password that is the app's own word stays in its pages", async (t) => {
  const app = await origin(t, { '/': '<title>Wagtail</title><input type="password"><a href="/wagtail/home">wagtail</a>' });
  const drive = ({ page, url }) => page.goto(url).then(() => page.fill('input', 'wagtail'));
  const run = await record([], playwright(drive, { url: app.url }));
  assert.match(run.file(run.steps().at(-1).after.dom), /value="REDACTED">\s+<a href="\/wagtail\/home">/);
  assert.match(run.stderr, /ordinary word/);
});

test('an agent gets masked pictures and values, and is told so', async (t) => {
  const app = await origin(t, {
    '/': html(
      `${INK_STYLE}<input id="f" autocomplete="cc-csc" aria-label="Three digits"><p class="stays">Pay</p>
        <form><label>Password <input id="prefilled" value="5286"></label><input id="emptied" type="password" value="9417">
          <textarea id="area" aria-label="Password">6053</textarea><input id="plain" class="stays" aria-label="Town" value="Leeds"></form>
        <p class="secret" style="margin-top: 1500px">${token('a')}</p>`,
    ),
  });
  const mcp = await server(t);
  await mcp.open(app.url);
  await mcp.call('browser_fill', { selector: '#f', text: '731' });
  for (const values of [{}, { full_page: true }, { selector: '.secret' }]) {
    const { png, text } = await mcp.picture('browser_screenshot', values);
    assert.deepEqual([ink(png).red, ink(png).blue > 0], [0, !values.selector]);
    assert.match(text, /secrets are masked/);
  }
  for (const text of [await mcp.call('browser_snapshot'), await mcp.run('get value #f')]) {
    assert.doesNotMatch(text, /\b731\b/);
    assert.match(text, /REDACTED is a secret that is masked here/);
  }
  await mcp.call('browser_fill', { selector: '#emptied', text: '' });
  for (const query of ['attr #prefilled value', 'attr #emptied VALUE', 'html #prefilled', 'html #emptied', 'html #area', 'html']) {
    const text = await mcp.run(`get ${query}`);
    assert.doesNotMatch(text, /\b(5286|9417|6053)\b/, query);
    assert.match(text, /REDACTED/, query);
  }
  for (const query of ['value #plain', 'attr #plain value', 'html form']) assert.match(await mcp.run(`get ${query}`), /Leeds/, query);
});
