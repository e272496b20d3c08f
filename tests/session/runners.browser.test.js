// Steps and requests know their test, under real test runners.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { PYTHON_BIN, env, project } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { playwright, record, webwitness } from '../support/webwitness.js';

const NAMES = ['sign-in', 'tea', 'mug', 'pot', 'flaky', 'broken', 'shared'];
const ROUTES = Object.fromEntries(NAMES.map((name) => [`/${name}`, `<button onclick="fetch('/${name}?clicked')">Look</button>`]));

const shown = async ({ cwd }, ...flags) => JSON.parse((await webwitness(['show', '--json', '--requests', ...flags], { cwd })).stdout);
const attempts = ({ tests }) => tests.map(({ title, attempt, outcome }) => `${title} ${attempt} ${outcome}`).sort();
const failedHooks = (run) => (run.manifest().warnings ?? []).filter((warning) => warning.startsWith('cannot hook'));
const pathOf = ({ url }) => url.replace(/^.*:\d+/, '');

/** The addresses that each test's own steps, or its requests, were at. */
function pathsByTest({ tests }, lines) {
  const paths = {};
  for (const line of lines) {
    if (line.hook || !line.url.includes('127.0.0.1') || line.url.endsWith('.ico')) continue;
    const title = tests[line.test]?.title;
    paths[title] ??= new Set();
    paths[title].add(pathOf(line));
  }
  return Object.fromEntries(Object.entries(paths).map(([title, set]) => [title, [...set].sort().join(' ')]));
}

test('Playwright Test: workers, hooks, a shared page and a retry, with its own reporter', async (t) => {
  const app = await origin(t, ROUTES);
  const cwd = project({
    'package.json': '{ "type": "module" }',
    'playwright.config.js': `export default { workers: 2, fullyParallel: true, timeout: 90_000, testDir: 'e2e',
      reporter: [['json', { outputFile: 'own.json' }]], projects: [{ name: 'desk' }], use: { baseURL: '${app.url}' } };`,
    'e2e/shop.spec.js': `import { test as base, expect } from '@playwright/test';
      const test = base.extend({ account: [async ({ browser }, use) => {
        const page = await browser.newPage();
        await page.goto('${app.url}/sign-in');
        await page.close();
        await use();
      }, { scope: 'worker' }] });
      for (const name of ['tea', 'mug']) test(name, async ({ page, account }) => {
        await page.goto('/' + name);
        await page.getByText('Look').click();
      });
      test.describe(() => {
        test.describe.configure({ retries: 1 });
        test('flaky', async ({ page }, { retry }) => { await page.goto('/flaky'); expect(retry).toBe(1); });
      });
      test('broken', async ({ page }) => { await page.goto('/broken'); expect('tea', 'the <drink>').toBe('coffee'); });
      test.describe('one page', () => {
        test.describe.configure({ mode: 'serial' });
        let page;
        test.beforeAll(async ({ browser }) => { page = await browser.newPage(); await page.goto('${app.url}/shared'); });
        test('first', () => page.getByText('Look').click());
        test('second', () => page.evaluate(() => fetch('/pot').then(() => {})));
      });`,
  });
  const run = await record([], ['playwright', 'test'], { cwd, env });
  assert.equal(run.status, 1, run.stderr);
  assert.deepEqual(failedHooks(run), []);
  const { stats } = JSON.parse(readFileSync(join(cwd, 'own.json')));
  assert.deepEqual([stats.expected, stats.flaky, stats.unexpected], [4, 1, 1]);

  const all = await shown(run);
  assert.deepEqual(attempts(all), [
    'broken 1 failed',
    'flaky 1 failed',
    'flaky 2 passed',
    'mug 1 passed',
    'one page › first 1 passed',
    'one page › second 1 passed',
    'tea 1 passed',
  ]);
  assert.deepEqual([...new Set(all.tests.map(({ file, project }) => `${file} ${project}`))], ['e2e/shop.spec.js desk']);
  assert.ok(all.steps.every(({ test }) => all.tests[test]));
  assert.deepEqual(pathsByTest(all, all.steps), {
    tea: '/tea',
    mug: '/mug',
    flaky: '/flaky',
    broken: '/broken',
    'one page › first': '/shared',
  });
  assert.deepEqual([...new Set(all.steps.filter(({ hook }) => hook).map((step) => `${step.hook}: ${pathOf(step)}`))].sort(), [
    'beforeAll in shop.spec.js: /shared',
    'fixture account: /sign-in',
  ]);
  const requests = pathsByTest(
    all,
    all.requests.filter(({ url }) => !url.endsWith('/sign-in')),
  );
  assert.deepEqual(
    [requests.tea, requests['one page › first'], requests['one page › second']],
    ['/tea /tea?clicked', '/shared /shared?clicked', '/pot'],
  );

  const some = await shown(run, '--test', 'MUG');
  assert.deepEqual([attempts(some), pathsByTest(some, some.steps)], [['mug 1 passed'], { mug: '/mug' }]);
  const said = async (...words) =>
    Object.values(await webwitness(words, { cwd }))
      .filter((value) => typeof value === 'string')
      .join('');
  assert.match(await said('show', '--test', 'coffee'), /no test in run has "coffee" in its title/);
  assert.match(
    await said('show'),
    /tests\n {2}failed \[desk\] e2e\/shop\.spec\.js › broken\n +Error: the <drink>\n +\d+ {2}navigate to \S+\/broken/,
  );
  assert.match(await said('export', 'markdown'), /Failed tests \(1\)\n\n- `\[desk\] e2e\/shop\.spec\.js › broken`: `Error: the <drink>`/);
  const junit = await said('export', 'junit');
  assert.match(junit, /tests="7" [^>]*failures="2"/);
  assert.match(junit, /name="\[desk\] broken" classname="e2e\/shop\.spec\.js"[^>]*>\s*<failure message="Error: the &lt;drink&gt;"/);
});

test("workers that share the run's own browser keep their steps apart", async (t) => {
  const app = await origin(t, ROUTES);
  const cwd = project({
    'shop.spec.mjs': `import { test, chromium } from '@playwright/test';
      import fs from 'node:fs';
      test.describe.configure({ mode: 'parallel', timeout: 90_000 });
      for (const [name, other] of [['tea', 'mug'], ['mug', 'tea']]) test(name, async () => {
        const page = await (await chromium.connectOverCDP(process.env.WEBWITNESS_CDP_URL)).newPage();
        fs.writeFileSync(name, '');
        while (!fs.existsSync(other)) await page.waitForTimeout(20);
        await page.goto('${app.url}/' + name);
        await page.getByText('Look').click();
      });`,
  });
  const run = await record([], ['playwright', 'test', '--workers=2'], { cwd, env });
  assert.equal(run.status, 0, run.stdout + run.stderr);
  const all = await shown(run);
  assert.deepEqual(pathsByTest(all, all.steps), { tea: '/tea', mug: '/mug' });
});

test("pytest: workers, a shared fixture and a rerun, with the user's own path", async (t) => {
  const app = await origin(t, ROUTES);
  const cwd = project({
    'own/sitecustomize.py': 'import builtins\nbuiltins.CUSTOMISED = True\n',
    'test_shop.py': `import pytest, subprocess, sys
@pytest.fixture(scope="session")
def account(browser):
    page = browser.new_page()
    page.goto("${app.url}/sign-in")
    yield
    page.goto("${app.url}/pot")
@pytest.mark.parametrize("name", ["tea", "mug"])
def test_look(account, page, name):
    page.goto("${app.url}/" + name)
    page.get_by_text("Look").click()
class TestMore:
    @pytest.mark.flaky(reruns=1)
    def test_flaky(self, page, request):
        page.goto("${app.url}/flaky")
        assert request.node.execution_count == 2, "too soon"
    def test_python_is_as_it_was(self):
        assert CUSTOMISED
        assert "webwitness" not in subprocess.check_output([sys.executable, "-m", "pip", "freeze"], text=True)
    @pytest.mark.skip
    def test_later(self): pass
`,
  });
  const run = await record([], [join(PYTHON_BIN, 'pytest'), '-n', '2'], { cwd, env: { ...env, PYTHONPATH: join(cwd, 'own') } });
  assert.equal(run.status, 0, run.stdout + run.stderr);
  const all = await shown(run);
  assert.deepEqual(attempts(all), [
    'TestMore › test_flaky[chromium] 1 failed',
    'TestMore › test_flaky[chromium] 2 passed',
    'TestMore › test_later 1 skipped',
    'TestMore › test_python_is_as_it_was 1 passed',
    'test_look[chromium-mug] 1 passed',
    'test_look[chromium-tea] 1 passed',
  ]);
  assert.match(all.tests.find(({ error }) => error).error, /^AssertionError: too soon/);
  assert.ok(all.tests.every(({ file }) => file === 'test_shop.py'));
  assert.deepEqual(pathsByTest(all, all.steps), {
    'test_look[chromium-tea]': '/tea',
    'test_look[chromium-mug]': '/mug',
    'TestMore › test_flaky[chromium]': '/flaky',
  });
  assert.deepEqual([...new Set(all.steps.filter(({ hook }) => hook === 'fixture account').map(pathOf))].sort(), ['/pot', '/sign-in']);
});

test('any runner can say the same with `webwitness test`, which does nothing outside a run', async (t) => {
  const app = await origin(t, ROUTES);
  const visit = (name) => playwright(({ page, url }) => page.goto(url).then(() => {}), { url: `${app.url}/${name}` }).join(' ');
  const script = `$WEBWITNESS test begin tea --file a.sh; ${visit('tea')}; $WEBWITNESS test end failed --error '- too cold'
    $WEBWITNESS test begin tea --file a.sh; $WEBWITNESS test end
    $WEBWITNESS test begin mug; ${visit('mug')}`;
  const run = await record([], ['sh', '-ec', script]);
  const all = await shown(run);
  assert.deepEqual(attempts(all), ['mug 1 interrupted', 'tea 1 failed', 'tea 2 passed'], run.stderr);
  assert.deepEqual([all.tests[0].file, all.tests[0].error], ['a.sh', '- too cold']);
  assert.deepEqual(pathsByTest(all, all.steps), { tea: '/tea', mug: '/mug' });
  assert.equal((await webwitness(['test', 'begin', 'alone'])).status, 0);
});

const WORKER_SCRIPT = 'fake/playwright/lib/worker/workerProcessEntry.js';
const FAKE_TEST = `{ titlePath: ['a.spec.js', 'tea'], config: { rootDir: '/' }, project: {}, retry: 0, _timeoutManager: { withRunnable() {} } }`;

/** Runs a fake worker of Playwright Test. Without changes, it has the shape that the adapter assumes. */
function recordFakeWorker({
  script = WORKER_SCRIPT,
  globals = `exports.currentTestInfo = () => (${FAKE_TEST});`,
  beginMethod = 'testBegin',
  result = { status: 'passed', expectedStatus: 'passed' },
}) {
  const cwd = project({
    'fake/playwright/lib/globals.js': globals,
    [script]: `require('../globals.js');
      process.env.TEST_WORKER_INDEX = '0';
      process.send({ params: { method: '${beginMethod}', params: {} } });
      process.send({ params: { method: 'testEnd', params: ${JSON.stringify(result)} } });
      console.log('the worker went on');`,
    'runner.cjs': `require('node:child_process').fork(require.resolve('./${script}'));`,
  });
  return record([], ['node', 'runner.cjs'], { cwd });
}

test('adapters: a worker of the assumed shape gets no warning', async () => {
  const run = await recordFakeWorker({});
  assert.deepEqual(failedHooks(run), []);
  assert.deepEqual(attempts(await shown(run)), ['tea 1 passed']);
});

for (const [hook, change] of Object.entries({
  'the worker process': { script: 'fake/playwright/lib/worker/main.js' },
  'the message that a test has begun': { beginMethod: 'testStarted' },
  'the current test': { globals: 'exports.activeTest = () => {};' },
  "a test's result": { result: { outcome: 'passed' } },
  '`beforeAll`, `afterAll` and worker fixtures': { globals: `exports.currentTestInfo = () => ({ ...${FAKE_TEST}, _timeoutManager: {} });` },
})) {
  test(`adapters: Playwright Test goes on, with a warning, if we cannot hook ${hook}`, async () => {
    const run = await recordFakeWorker(change);
    const warnings = failedHooks(run);
    assert.equal(warnings.length, 1, run.stderr);
    assert.ok(warnings[0].startsWith(`cannot hook ${hook} in this release of Playwright Test, so `), warnings[0]);
    assert.match(run.stderr, /webwitness: cannot hook .*; use Playwright Test 1\.45 or later, and update webwitness/);
    assert.match(run.stdout, /the worker went on/);
  });
}

test("adapters: a request of Playwright's that is not marked as expected is not sent, and another program's is", async (t) => {
  const app = await origin(t, ROUTES);
  const requestContext = `module.exports = class APIRequestContext {
    send(url) {
      return new Promise((resolve) => require('node:http').request(url, { method: 'POST' }, (response) => resolve(response.resume())).end());
    }
  };`;
  const cwd = project({
    'fake/playwright-core/lib/fetch.js': requestContext,
    'other/lib/fetch.js': requestContext,
    'main.cjs': `const Other = require('./other/lib/fetch.js');
      const Playwright = require('./fake/playwright-core/lib/fetch.js');
      new Other().send('${app.url}/tea').then(() => new Playwright().send('${app.url}/mug')).catch((error) => console.log(error.message));`,
  });
  const run = await record([], ['node', 'main.cjs'], { cwd });
  assert.ok(app.saw('POST', '/tea'), run.stderr);
  assert.ok(!app.saw('POST', '/mug'));
  assert.match(run.stdout, /cannot hook the requests of `page.request`.* of Playwright, so they cannot be guarded and are not sent/);
  assert.equal(failedHooks(run).length, 1);
});

test("adapters: the real Playwright's requests and launches get no warning", async (t) => {
  const app = await origin(t, ROUTES);
  const cwd = project({
    'main.cjs': `const { chromium } = require('playwright-core');
      chromium.launch().then(async (browser) => {
        const page = await browser.newPage();
        await page.request.get('${app.url}/tea');
        await browser.close();
      });`,
  });
  const run = await record([], ['node', 'main.cjs'], { cwd });
  assert.equal(run.status, 0, run.stderr);
  assert.ok(app.saw('GET', '/tea'));
  assert.deepEqual(failedHooks(run), []);
});

for (const program of ['chromium-9999/chrome-linux64/chrome', 'chromium-1200/another-layout/chrome']) {
  test(`adapters: a Playwright that looks for ${program} finds no browser, and the person is told why`, async () => {
    const cwd = project({
      'fake/playwright-core/lib/registry.js': `require('node:fs').accessSync(process.env.PLAYWRIGHT_BROWSERS_PATH + '/${program}');`,
    });
    const run = await record([], ['node', 'fake/playwright-core/lib/registry.js'], { cwd });
    assert.equal(run.status, 1, run.stderr);
    assert.equal(failedHooks(run).length, 1);
    assert.ok(run.stderr.includes(`cannot hook the browser at ${program} in this release of Playwright`), run.stderr);
  });
}
