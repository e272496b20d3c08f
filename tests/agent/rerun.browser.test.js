// A run's steps are taken again, or written as a test, and never on another element.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { env, project } from '../support/clients.js';
import { server } from '../support/mcp.js';
import { origin, serve } from '../support/origin.js';
import { repository } from '../support/repository.js';
import { exported, recordFlow, rerun } from '../support/rerun.js';
import { ROOT, WEBWITNESS, launch, record, scratch, webwitness } from '../support/webwitness.js';

const HELP = `<h1>Help</h1><button onclick="textContent = 'Thanked'">Thank</button>`;
const labels = (run) => run.steps().flatMap(({ action, label }) => (action === 'change' ? [] : label));

test('every kind of step is taken again to the same end, and passes as a test', async (t) => {
  const other = await origin(t, { '/help': HELP });
  const page = fs.readFileSync(join(ROOT, 'fixtures/every-step.html'), 'utf8').replace('OTHER', `http://localhost:${other.port}`);
  const app = await origin(t, { '/': page, '/help': HELP });
  async function drive({ page, url }) {
    const click = (name, options) => page.getByRole('button', { name }).click(options);
    await page.goto(url);
    await page.getByLabel('Name').fill('Ad');
    await page.keyboard.press('End');
    await page.keyboard.type('a');
    await page.keyboard.press('Enter');
    await page.getByLabel('Size').selectOption('l');
    await page.getByLabel('Gift').check();
    await page.getByLabel('Day').fill('2026-07-04');
    await page.getByLabel('Picture').setInputFiles('files/tea.txt');
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), click('Choose')]);
    await chooser.setFiles('files/tea.txt');
    await click('Unwrap');
    page.on('dialog', (dialog) => dialog.accept('Bo'));
    await click('Ask');
    await page.getByText('odd').dblclick();
    await click('odd', { modifiers: ['Shift'] });
    await click('Later');
    await page.getByText('at last').waitFor();
    await click('Draw');
    await page.getByRole('cell').click();
    await page.getByText('Menu').hover();
    await page.getByText('Hidden').click();
    await page.locator('canvas').click({ position: { x: 30, y: 10 } });
    await page.getByText('Tea', { exact: true }).dragTo(page.getByText('Basket'));
    for (const title of ['Own', 'Other']) await page.getByTitle(title).contentFrame().getByText('Thank').click();
    const [popup] = await Promise.all([page.waitForEvent('popup'), page.getByRole('link', { name: 'Help' }).click()]);
    await popup.getByText('Thank').click();
    await popup.close();
    await click('Far');
    await page.evaluate(() => scrollTo(0, 100));
    await page.setViewportSize({ width: 700, height: 500 });
    await page.getByText('Leave').click();
    await page.goBack();
    await page.goForward();
    await page.reload();
  }
  const options = { viewport: { width: 900, height: 700 }, colorScheme: 'dark', locale: 'de-DE' };
  const run = await recordFlow(app.url, drive, { options, files: { 'files/tea.txt': 'tea' } });
  assert.doesNotMatch(JSON.stringify(run.steps().map(({ input }) => input)), /:r1:/);

  const again = await rerun(run);
  assert.deepEqual(labels(again), labels(run), again.said);
  assert.equal(again.status, 0, again.said);
  assert.match(again.stdout, /^No changes/);
  assert.doesNotMatch(again.stderr, /warning/);

  const { source, test } = await exported(run);
  assert.match(
    source,
    /await test\.step\('type "Ad" in Name', async \(\) => \{\n +await page\.getByLabel\('Name', \{ exact: true \}\)\.fill\('Ad'\);/,
  );
  // Only a drag may pause, for the libraries that notice one on a timer.
  assert.doesNotMatch(source.replace(/mouse\.down\(\)[^]*?mouse\.up\(\)/g, ''), /waitForTimeout|\b0\.\d{4}/);
  const passing = await test();
  assert.equal(passing.status, 0, passing.stdout + source);
  app.routes['/'] = page.replace("'hello '", "'bye '");
  assert.match((await test()).stdout, /hello Ad[^]*1 failed/);
});

test('a late sentence that a framework has built of several nodes is waited for, and no longer than it takes', async (t) => {
  let delay = 3000;
  const app = await origin(t, {
    '/': `<button onclick="fetch('/total').then(() => sum.append('Total', ': ', 'twelve'))">Add</button><p id="sum"></p>
      <a href="/done">Done</a><script>document.querySelector('button').addEventListener('click', () => setTimeout(() => fetch('/idle'), 5500))</script>`,
    '/total': (_, response) => setTimeout(() => response.end(), delay),
  });
  const run = await recordFlow(app.url, async ({ page, url }) => {
    await page.goto(url);
    await page.click('button');
    await page.getByText('Total: twelve').waitFor();
    await page.click('a');
  });
  delay = 0;
  const again = await rerun(run);
  assert.equal(labels(again).at(-1), 'click link "Done"', again.said);
  assert.ok(!app.saw('GET', '/idle'), 'the page was left before it had been idle for long');
});

test('an export clicks a wide element whose text is in a small one inside it', async (t) => {
  const app = await origin(t, {
    '/': `<div onclick="result.textContent = 'Wrapped'" tabindex="0" style="width: 600px"><span>Gift</span></div><p id="result"></p>`,
  });
  const run = await recordFlow(app.url, ({ page, url }) => page.goto(url).then(() => page.click('div', { position: { x: 400, y: 5 } })));
  const passed = await (await exported(run)).test();
  assert.equal(passed.status, 0, passed.stdout);
});

test('a dialog that opens late is waited for', async (t) => {
  const app = await origin(t, { '/': `<button onclick="setTimeout(() => (textContent = confirm('Sure?')), 1500)">Ask</button>` });
  const run = await recordFlow(app.url, async ({ page, url }) => {
    page.on('dialog', (dialog) => dialog.accept());
    await page.goto(url);
    await page.click('button');
    await page.getByText('true').waitFor();
  });
  const again = await rerun(run);
  assert.deepEqual(labels(again).slice(1), ['click button "Ask"', 'accept confirm "Sure?"'], again.said);
});

const LISTS = {
  table: (rows) =>
    `<table>${rows.map((name, at) => `<tr><td>${at + 1}<td>${name}<td><button id="delete-${at}" onclick="remove_('${name}')">Delete</button>`).join('')}</table>`,
  cards: (rows) =>
    rows
      .map((name) => `<div><b>${name}</b> <span>in stock</span> <div><button onclick="remove_('${name}')">Delete</button></div></div>`)
      .join(''),
};
const shop = (list) => `<script>remove_ = (name) => fetch('/delete/' + name, { method: 'POST' })</script><main>${list}</main>`;
const deleted = (app) => app.received.splice(0).flatMap(({ method, path }) => (method === 'POST' ? path.slice('/delete/'.length) : []));
const allow = ['--allow', 'POST(127.0.0.1)'];

for (const [kind, list] of Object.entries(LISTS)) {
  test(`in ${kind}, Delete is that of the same row or of none`, async (t) => {
    const app = await origin(t, { '/': shop(list(['Teapot', 'Tea', 'Mug'])) });
    const run = await recordFlow(app.url, ({ page, url }) => page.goto(url).then(() => page.getByText('Delete').nth(1).click()), {
      flags: allow,
    });
    assert.deepEqual(deleted(app), ['Tea']);

    app.routes['/'] = shop(list(['Tea', 'Mug', 'Teapot']));
    const [reordered] = await Promise.all([rerun(run, allow), exported(run).then(({ test }) => test())]);
    assert.deepEqual([reordered.status, deleted(app)], [1, ['Tea', 'Tea']], reordered.said);

    app.routes['/'] = shop(list(['Teapot', 'Mug']));
    const gone = await rerun(run, allow);
    assert.deepEqual([gone.status, deleted(app)], [1, []], gone.said);
    assert.match(
      gone.stdout,
      /Stopped at step 2: click button "Delete"\n.*it is gone\n +looked for +button "Delete".* with "Tea"\n +nearest +button "Delete" beside ".*Teapot/,
    );
    assert.ok(fs.existsSync(gone.stdout.match(/\S+\.png/)[0]));
  });
}

test("the only row's button is not taken for that of the next only row, and a renamed one is clicked by its id", async (t) => {
  const page = (name, caption) => shop(`<button id="save" onclick="remove_('saved')">${caption}</button>${LISTS.table([name])}`);
  const app = await origin(t, { '/': page('Tea', 'Save') });
  const drive = async ({ page, url }) => {
    await page.goto(url);
    for (const name of ['Save', 'Delete']) await page.getByText(name).click();
  };
  const run = await recordFlow(app.url, drive, { flags: allow });
  deleted(app);
  app.routes['/'] = page('Tea', 'Keep');
  assert.match((await rerun(run, allow)).stdout, /\[-Save-\]\{\+Keep\+\}/);
  assert.deepEqual(deleted(app), ['saved', 'Tea']);
  app.routes['/'] = page('Mug', 'Save');
  assert.deepEqual([(await rerun(run, allow)).status, deleted(app)], [1, ['saved']]);

  // The recorded run allowed these writes, and that counts for nothing.
  app.routes['/'] = page('Tea', 'Save');
  assert.deepEqual([(await rerun(run)).status, deleted(app)], [1, []]);
});

test('a secret comes from the variable that a flag names, a moved app from --origin, and no server is 125', async (t) => {
  const routes = {
    '/': '<form method="post" action="/in"><label>Your password <input type="password" name="pw"></label><button>Go</button></form>',
    '/in': '<h1>Welcome</h1><pre> to <b></b></pre><script>document.querySelector("b").append(location.host)</script>',
  };
  const [app, moved] = [await origin(t, routes), await origin(t, routes)];
  const drive = async ({ page, url }) => {
    await page.goto(url);
    await page.getByLabel('password').fill('made-up-91827');
    await page.keyboard.press('Enter');
    await page.getByText('Welcome').waitFor();
  };
  const run = await recordFlow(app.url, drive, { flags: allow });
  const variables = { TEST_PW: 'made-up-91827', PW: 'made-up-91827' };
  const lacking = await rerun(run, allow, variables);
  assert.deepEqual([lacking.status, fs.existsSync(lacking.dir)], [125, false]);
  assert.match(lacking.stderr, /step 2 enters a secret.*add --secret pw=TEST_PW/);

  const elsewhere = ['--secret', 'Your password=PW', '--origin', `${app.host}=localhost:${moved.port}`];
  const again = await rerun(run, ['--allow', 'POST(localhost)', ...elsewhere], variables);
  assert.equal(again.status, 0, again.said);
  assert.equal(String(moved.received.find(({ method }) => method === 'POST').body), 'pw=made-up-91827');
  assert.doesNotMatch(again.file('steps.jsonl') + again.said, /91827/);
  const { source, test } = await exported(run, ['--secret', 'pw=PW', '--origin', `${app.host}=${moved.host}`]);
  assert.match(source, /fill\(process\.env\.PW\)/);
  assert.equal((await test(variables)).status, 0);

  app.server.close().closeAllConnections();
  const unreached = await rerun(run, [...allow, '--secret', 'pw=PW'], variables);
  assert.equal(unreached.status, 125, unreached.said);
  assert.match(unreached.stderr, /did not answer \(ERR_CONNECTION_REFUSED\)/);
  const replayed = await rerun(run, [...allow, '--secret', 'pw=PW', '--replay', 'run'], variables);
  assert.equal(replayed.status, 0, replayed.said);
});

test('what cannot be taken again is named first, and a run cannot reach a file outside the upload folders', async (t) => {
  const app = await origin(t, {
    '/': '<input type="file" aria-label="File" onchange="files[0].text().then((text) => fetch(`/got?${text}`))">',
  });
  const drive = async ({ page, url }) => {
    await page.context().addCookies([{ name: 'a', value: 'b', url }]);
    await page.route('**/got*', (route) => route.fulfill({ body: '' }));
    await page.goto(url);
    await page.evaluate(() => localStorage.setItem('a', 'b'));
    await Promise.all([page.waitForResponse('**/got*'), page.getByLabel('File').setInputFiles('own.txt')]);
  };
  const run = await recordFlow(app.url, drive, { files: { 'own.txt': 'own', 'webwitness.toml': 'upload_dirs = ["."]' } });
  const outside = join(scratch(), 'private.txt');
  fs.writeFileSync(outside, 'private');
  fs.writeFileSync(join(run.dir, 'steps.jsonl'), run.file('steps.jsonl').replace('"files":["own.txt"]', `"files":["${outside}"]`));
  const again = await rerun(run);
  assert.match(again.stderr, /^.*a saved sign-in.*--profile DIR\n.*a script of its own.*\n.*recording/);
  assert.match(again.stdout, /Stopped at step \d+: upload/);
  assert.ok(!app.saw('GET', '/got'));
});

test('pages and fields have the focus that another client left them', async (t) => {
  const page = '<input id="first" autofocus><input id="far" style="margin-top: 2000px"><select><option>S<option>L</select>';
  const app = await origin(t, { '/': page });
  const commands = [`open ${app.url}`, "scrollintoview '#far'", "fill '#far' tea", 'select select L', 'close'];
  const run = await record([], ['sh', '-ec', commands.map((words) => `agent-browser ${words}`).join('\n')], { cwd: project({}), env });
  const again = await rerun(run);
  assert.equal(again.status, 0, again.said);
});

test('--test takes one test of a suite again, with the set-up that its page had', async (t) => {
  const app = await origin(t, { '/': HELP, '/other': HELP });
  const { cwd } = repository({
    'a.spec.mjs': `import { test } from '@playwright/test';
      test.setTimeout(90_000);
      test('alone', ({ page }) => page.goto('${app.url}/other').then(() => {}));
      test.describe('shared', () => {
        let page;
        test.beforeAll(async ({ browser }) => (page = await browser.newPage()).goto('${app.url}/'));
        test('thanks', () => page.getByText('Thank').click());
      });`,
  });
  const run = await record([], ['playwright', 'test'], { cwd, env });
  const [one, all] = await Promise.all([rerun(run, ['--test', 'thanks']), rerun(run)]);
  assert.deepEqual([one.status, labels(one)], [0, [`navigate to ${app.url}/`, 'click button "Thank"']], one.said);
  assert.match(all.stdout, /^No changes in 2 tests\n/, all.said);
});

test('a run with no locators is taken again where its files are certain, and otherwise says so', async (t) => {
  const app = await origin(t, { '/': shop(`<label>Note: <input></label><button>Add</button>${LISTS.table(['Tea', 'Mug'])}`) });
  const drive = async ({ page, url }) => {
    await page.goto(url);
    await page.getByLabel('Note').fill('hot');
    await page.getByText('Add').click();
    await page.getByText('Delete').last().click();
  };
  const run = await recordFlow(app.url, drive);
  const older = run.steps().map((step) => `${JSON.stringify({ ...step, input: undefined, setup: undefined })}\n`);
  const write = (steps) => {
    fs.writeFileSync(join(run.dir, 'steps.jsonl'), steps.join(''));
    fs.writeFileSync(join(run.dir, 'run.json'), JSON.stringify({ ...run.manifest(), display_flags: undefined }));
  };
  write(older);
  const uncertain = await rerun(run);
  assert.equal(uncertain.status, 125);
  assert.match(uncertain.stderr, /step 4, click button "Delete": .*record it again/);
  write(older.slice(0, 3));
  assert.deepEqual(labels(await rerun(run)), labels(run));
  assert.match(
    (await webwitness(['export', 'playwright', join(ROOT, 'fixtures/run-format-1')])).stdout,
    /\.fill\('.*\n[^]*getByRole\('button'.*\.click\(\)/,
  );
});

test("the manual's script lets git bisect find the commit that changed a flow, and skip one whose server fails", async (t) => {
  const page = (word) => `<button onclick="textContent = '${word}'">Buy</button>`;
  const app = await origin(t, { '/': serve('text/html', page('Bought')) });
  const run = await recordFlow(app.url, ({ page, url }) => page.goto(url).then(() => page.getByText('Buy').click()));
  app.server.close().closeAllConnections();
  const serverOf = (word) =>
    word &&
    `require('http').createServer((_, out) => out.setHeader('content-type', 'text/html').end(${JSON.stringify(page(word))})).listen(${app.port}, '127.0.0.1')`;
  const { cwd, git, commit, first } = repository({ 'package.json': '{}', 'server.js': serverOf('Bought') });
  const commits = ['Bought', '', 'Bought', 'Sold', 'Sold'].map((word) => commit({ 'server.js': serverOf(word) }));

  const [shown] = fs.readFileSync(join(ROOT, 'docs/rerun.md'), 'utf8').match(/#!\/bin\/sh[^`]*/);
  const ours = shown.replace('localhost:3000', app.host).replace('--retry 30', '--retry 5');
  const script = join(scratch(), 'check.sh');
  fs.writeFileSync(script, ours.replace('webwitness rerun checkout', `'${WEBWITNESS}' rerun '${run.dir}' --loopback-only`), {
    mode: 0o755,
  });
  git('bisect', 'start', 'HEAD', first);
  const { stdout } = await launch('git', ['bisect', 'run', script], { cwd }).ended;
  assert.match(stdout, new RegExp(`${commits[3]} is the first .?bad.? commit`));
  assert.match(git('bisect', 'log'), new RegExp(`skip ${commits[1]}`));
});

test('an agent proves its fix with one call', async (t) => {
  const page = (total) =>
    `<input type="password" name="pin"><button onclick="shown.value = ${total}">Add</button><output id="shown"></output><p style="margin-top: 2000px" id="end">End`;
  const app = await origin(t, { '/': page(47) });
  const mcp = await server(t);
  await mcp.open(app.url);
  await mcp.run('device iPhone SE');
  await mcp.evaluate('document.title');
  await mcp.run('focus input');
  await mcp.call('browser_fill', { selector: 'input', text: 'made-up-5512' });
  await mcp.call('browser_click', { selector: 'button' });
  await mcp.call('browser_scroll', { direction: 'down' });
  await mcp.call('browser_scroll', { selector: '#end' });
  await mcp.call('mark_step', { label: 'done' });
  assert.match(await mcp.call('rerun', {}), /No changes in 8 steps/);

  // Only the server that typed a secret remembers it.
  const later = await server(t, [], { cwd: mcp.cwd });
  assert.match(await later.fail('rerun', { run: 'run' }), /enters a secret/);
  app.routes['/'] = page(56);
  assert.match(
    await later.call('rerun', { run: 'run', secrets: ['pin=made-up-5512'] }),
    /Took the steps of run again[^]*\[-47-\]\{\+56\+\}|\[-47-\]\{\+56\+\}[^]*Took the steps of run again/,
  );
});
