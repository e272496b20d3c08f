// A pull request's gate, on a real suite in a real repository.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'node:test';
import { env } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { STYLE, gitIn, repository, shopRepository, suite } from '../support/repository.js';
import { launchBrowser, openPage } from '../support/reviewer.js';
import { WEBWITNESS, launch, playwright, record, scratch, webwitness } from '../support/webwitness.js';

test('a change fails under its tests until it is accepted, and a new order, test or retry does not', async (t) => {
  const { cwd, git, commit, first } = await shopRepository(t, ['tea', 'help', 'mug']);
  const summary = join(scratch(), 'summary.md');
  const gate = (id, ...flags) =>
    record(['--baseline', 'git:main', '--fail-on', 'changed'], ['playwright', 'test', ...flags], {
      cwd,
      id,
      env: { ...env, GITHUB_STEP_SUMMARY: summary },
    });
  const start = await gate('main-1', '--shard=1/2');
  assert.equal(start.status, 0, start.stderr);
  assert.match(start.stderr, /no baseline yet/);
  await record([], ['playwright', 'test', '--shard=2/2'], { cwd, id: 'main-2', env });

  git('switch', '-c', 'topic');
  commit({
    'shop.spec.js': suite(
      ['mug', 'about', 'help', 'tea'],
      "if (title === 'help' && !test.info().retry) { await page.reload(); throw new Error('flaky'); }",
    ),
  });
  const reordered = await gate('reordered', '--workers=2');
  assert.equal(reordered.status, 0, reordered.stderr);
  assert.match(reordered.stderr, new RegExp(`2 runs of commit ${first.slice(0, 12)}.*1 commit behind HEAD`));
  assert.match(reordered.stderr, /No changes in 3 tests; 1 test new[^]*shop\.spec\.js › about/);

  commit({ 'shop.spec.js': suite(['tea', 'help', 'mug']), 'shop.css': STYLE.replace('black', 'red') });
  fs.writeFileSync(summary, '');
  const red = await gate('red');
  assert.equal(red.status, 3, red.stderr);
  assert.equal(red.manifest().failure, '--fail-on changed: 1 change in 2 of 3 tests: shop.spec.js › mug, shop.spec.js › tea');
  assert.equal(red.stderr.match(/color: black → #ff0000/g).length, 1);
  assert.match(
    fs.readFileSync(summary, 'utf8'),
    /1 change in 2 of 3 tests\n\n- \*\*2 tests\*\*: `button\.buy "Buy" +color: black → #ff0000 +\(shop\.css:1\)`[^]*runs\/red\.diff\.html/,
  );
  assert.match(
    (await webwitness(['export', 'junit', 'red'], { cwd })).stdout,
    /name="tea"[^>]*>\s*<failure message="[^"]*black → #ff0000[^>]*type="changed"/,
  );
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await openPage(browser, `file://${cwd}/runs/red.diff.html`);
  const card = page.locator('.change-card', { hasText: 'color: black → #ff0000' });
  await card.locator('.sentence').click();
  await card.getByRole('heading', { name: 'shop.spec.js › tea' }).getByRole('link').first().click();
  assert.match(await page.locator('#steps .notes').innerText(), /shop\.spec\.js › tea/);
  assert.deepEqual(page.troubles, []);

  // A laptop has the branch and the job's artifact, and no baseline.
  const laptop = scratch();
  gitIn(laptop)('clone', cwd, '.');
  fs.cpSync(red.dir, join(laptop, 'runs/red'), { recursive: true });
  const [command] = red.stderr.match(/webwitness accept .*/);
  const accepted = await launch('sh', ['-c', command], { cwd: laptop, env: { PATH: `${dirname(WEBWITNESS)}:${process.env.PATH}` } }).ended;
  assert.equal(accepted.status, 0, accepted.stderr);
  const [file, ...others] = fs.readdirSync(join(laptop, 'webwitness.accepted'));
  assert.deepEqual(others, []);
  assert.match(fs.readFileSync(join(laptop, 'webwitness.accepted', file), 'utf8'), /property = "color"\nfrom = "black"\nto = "#ff0000"\n/);
  fs.cpSync(join(laptop, 'webwitness.accepted'), join(cwd, 'webwitness.accepted'), { recursive: true });
  commit();
  const meant = await gate('meant', '--shard=2/2');
  assert.equal(meant.status, 0, meant.stderr);
  assert.match(meant.stderr, /No new changes in 1 test; 1 accepted change; 2 tests in other shards/);

  // The accepted change is in the tests that this run leaves out, so its file is still needed.
  assert.equal((await gate('part', '--grep=help')).status, 0);
  assert.equal((await webwitness(['accept', '--prune', 'git:main', 'part'], { cwd })).status, 0);
  assert.deepEqual(fs.readdirSync(join(cwd, 'webwitness.accepted')), [file]);

  commit({ 'shop.spec.js': suite(['tea', 'help', 'mug'], "test.skip(title === 'help');") });
  const skipped = await gate('skipped', '--grep=help');
  assert.equal(skipped.status, 3, skipped.stderr);
  assert.match(skipped.stderr, /the test no longer passes: help/);
  assert.equal((await webwitness(['accept', 'git:main', 'skipped'], { cwd })).status, 0);
  assert.equal((await gate('skip-meant', '--grep=help')).status, 0);

  for (const [id, style] of [
    ['blue', STYLE.replace('black', 'blue')],
    ['wider', STYLE.replace('black', 'red').replace('80', '120')],
  ]) {
    commit({ 'shop.css': style });
    assert.equal((await gate(id, '--grep=tea')).status, 3, id);
  }
});

test('each condition fails on what it names, in the test that has it, and --confirm drops a flake', async (t) => {
  const shown = { tea: [], mug: [] };
  const html = ({ name = 'buy', style = '', text = 'Buy' } = {}) =>
    `<style>.${name} { color: navy; ${style} }</style><h1>Shop</h1><button class="${name}">${text}</button>`;
  // Each visit shows the next of a page's variants, and the last one stays.
  const route = (name) => (_, response) =>
    response.setHeader('content-type', 'text/html').end(html(shown[name].length > 1 ? shown[name].shift() : shown[name][0]));
  const app = await origin(t, { '/tea': route('tea'), '/mug': route('mug') });
  const { cwd } = repository({
    'package.json': '{ "type": "module" }',
    'playwright.config.js': `export default { workers: 1, timeout: 90_000, reporter: [['junit', { outputFile: 'test-results/junit.xml' }]], outputDir: 'test-results/files' };`,
    'shop.spec.js': `import { test as base } from '@playwright/test';
      const test = base.extend({
        shop: [async ({ page }, use, { title }) => { await page.goto('${app.url}/' + title); await use(page); }, { timeout: 90_000 }],
      });
      for (const title of ['tea', 'mug']) test(title, async ({ shop }) => {});`,
  });
  const run = (id, flags, ...variants) => {
    shown.mug = variants;
    return record(flags, ['playwright', 'test'], { cwd, id, env });
  };
  const gate = (id, flags, ...variants) => run(id, ['--baseline', 'main', '--fail-on', ...flags], ...variants);
  await run('main', []);

  const renamed = await gate('renamed', ['changed'], { name: 'order' });
  assert.equal(renamed.status, 0, renamed.stderr);
  assert.match(renamed.stderr, /none that a person could see or feel[^]*\[-buy-\]\{\+order\+\}/);
  assert.equal((await gate('reworded', ['broken'], { text: 'Order' })).status, 0);
  const hidden = await gate('hidden', ['broken', '--confirm'], { name: 'order', style: 'visibility: hidden' });
  assert.match(hidden.manifest().failure, /^--fail-on broken: .* 1 of 2 tests: shop\.spec\.js › mug$/);

  app.received.length = 0;
  const flake = await gate('flake', ['changed', '--confirm'], { text: 'Order' }, {});
  assert.equal(flake.status, 0, flake.stderr);
  assert.deepEqual(
    app.received.map(({ path }) => path).filter((path) => path !== '/favicon.ico'),
    ['/tea', '/mug', '/mug'],
  );
  assert.match(fs.readFileSync(join(cwd, 'test-results/junit.xml'), 'utf8'), /skipped="0"/);
});

test("a test's own requests are compared without a page, and a shared hook's in whichever test it runs", async (t) => {
  const answers = { stock: 3, role: 'clerk' };
  const json = (name) => (_, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ [name]: answers[name] }));
  const app = await origin(t, { '/stock': json('stock'), '/session': json('role') });
  const spec = (titles) => `import { test } from '@playwright/test';
    test.beforeAll(({ request }) => request.post('/session'));
    for (const title of ${JSON.stringify(titles)}) test(title, ({ request }) => request.get('/stock?of=' + title));`;
  const { cwd, git, commit } = repository({
    'package.json': '{ "type": "module" }',
    'webwitness.toml': 'loopback_only = true\nallow = ["POST(localhost/session)"]\n',
    'playwright.config.js': `export default { workers: 1, use: { baseURL: '${app.url}' } };`,
    'api.spec.js': spec(['tea', 'mug']),
  });
  const gate = (id) => record(['--baseline', 'git:main', '--fail-on', 'changed'], ['playwright', 'test'], { cwd, id, env });
  await gate('main');
  git('switch', '-c', 'topic');
  commit({ 'api.spec.js': spec(['mug', 'tea']) });
  const reordered = await gate('reordered');
  assert.equal(reordered.status, 0, reordered.stderr);
  assert.doesNotMatch(reordered.stderr, /not compared/);

  Object.assign(answers, { stock: 0, role: 'owner' });
  commit({ 'api.spec.js': spec(['mug', 'tea']).replace('test(title,', "test(title + ' is in stock',") });
  const changed = await gate('changed');
  assert.equal(changed.status, 3, changed.stderr);
  assert.match(changed.stderr, /\$\.stock[^]*\[-3-\]\{\+0\+\}/);
  assert.match(changed.stderr, /\$\.role[^]*clerk[^]*owner/);
});

test('calibrate proposes what quiets a suite and no more, and never what the suite acts on', async (t) => {
  const words = ['amber', 'birch', 'cedar', 'dune', 'elm', 'fern'];
  let visits = 0;
  const page = (_, response) => {
    const word = words[visits++];
    response
      .setHeader('content-type', 'text/html')
      .end(`<p>Signed in as ${word} with 3 items</p><p id="tip">${word}</p><button>${word}</button><p>${visits / 7}</p>`);
  };
  const app = await origin(t, { '/': page });
  const click = async ({ page, url }) => {
    await page.goto(url);
    await page.click('button');
  };
  const cwd = scratch();
  const calibrated = await webwitness(
    ['calibrate', '--json', '--times=2', '--loopback-only', '--', ...playwright(click, { url: app.url })],
    { cwd },
  );
  const { proposals, remaining } = JSON.parse(calibrated.stdout.slice(calibrated.stdout.indexOf('{')));
  assert.equal(calibrated.status, 1, calibrated.stderr);
  assert.deepEqual(
    proposals.filter(({ hides }) => !hides[0].startsWith('label')).map(({ value, hides }) => [value, hides.length]),
    [
      ['as \\S+ with', 1],
      ['\\b\\d+\\.\\d{6,}\\b', 1],
      ['p#tip', 1],
    ],
  );
  assert.match(remaining.join(), /button.*amber.*birch/);
});
