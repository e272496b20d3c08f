// Ordinary set-ups in which a client would start a browser of its own, and is led to ours.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { FORM, PYTHON_BIN, assertWitnessed, env, host, isRunning, programOf, project, script } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { browserPath } from '../support/reviewer.js';
import { record, scratch, until } from '../support/webwitness.js';

const CHROMEDRIVER = execFileSync('sh', ['-c', 'command -v chromedriver'], { encoding: 'utf8' }).trim();
const PYTHON = join(PYTHON_BIN, 'python');

/** The shop was loaded, and its order was blocked by the guard and not for want of a browser. */
function assertGuarded(run, shop) {
  assert.deepEqual(
    [shop.saw('GET', '/'), shop.saw('POST', '/order'), run.manifest().foreign_browsers, run.status],
    [true, false, undefined, 3],
    run.stdout + run.stderr,
  );
  assert.ok(run.guard().some(({ url, decision }) => url === `${shop.url}/order` && decision === 'blocked'));
  assert.ok(run.steps().some(({ label }) => label === `navigate to ${shop.url}/`));
}

const ORDERS_AT_ONCE = `<script>fetch('/order', { method: 'POST' }).then(({ status }) => { document.body.append('status ' + status); })</script><body>`;

describe('test runners', () => {
  test("Playwright Test with a setup project and channel: 'chrome', from another folder", async (t) => {
    const shop = await origin(t, { '/': ORDERS_AT_ONCE });
    const cwd = project({
      'e2e/playwright.config.js': `module.exports = { projects: [
        { name: 'setup', testMatch: /setup/ },
        { name: 'chrome', testMatch: /order/, use: { channel: 'chrome' }, dependencies: ['setup'] },
      ] };`,
      'e2e/setup.spec.js': `require('@playwright/test').test('signs in', ({ page }) => page.goto('${shop.url}/login'));`,
      'e2e/order.spec.js': `require('@playwright/test').test('orders', async ({ page }) => {
        await page.goto('${shop.url}/');
        await page.getByText('status').waitFor();
      });`,
    });
    assertGuarded(await record([], ['playwright', 'test', '-c', 'e2e'], { cwd, env }), shop);
  });

  test('pytest-playwright, with a channel', async (t) => {
    const shop = await origin(t, { '/': ORDERS_AT_ONCE });
    const cwd = project({
      'test_order.py': `def test_order(page):\n    page.goto("${shop.url}/")\n    page.get_by_text("status").wait_for()\n`,
    });
    assertGuarded(await record([], [PYTHON, '-m', 'pytest', '-q', '--browser-channel', 'chrome', 'test_order.py'], { cwd, env }), shop);
  });

  test('turbo, which passes on few variables', async (t) => {
    const shop = await origin(t, { '/': FORM });
    const cwd = project({
      'package.json': JSON.stringify({
        name: 'shop',
        packageManager: 'npm@10.0.0',
        scripts: { e2e: `node ${script('puppeteer.js')} ${shop.url}/` },
      }),
      'turbo.json': JSON.stringify({ tasks: { e2e: { cache: false } } }),
    });
    assertWitnessed(await record([], ['turbo', 'run', 'e2e'], { cwd, env }), shop);
  });

  for (const [name, settings] of Object.entries({
    'tox.ini': (words) =>
      `[tox]\nenv_list = e2e\nno_package = true\n[testenv]\npass_env = MINE\nallowlist_externals = *\ncommands = ${words.join(' ')}\n`,
    'tox.toml': (words) =>
      `env_list = ["e2e"]\nno_package = true\n[env_run_base]\nallowlist_externals = ["*"]\ncommands = [${JSON.stringify(words)}]\n`,
  })) {
    test(`tox, which does too, by ${name}`, async (t) => {
      const shop = await origin(t, { '/': FORM });
      const cwd = project({ [name]: settings([PYTHON, script('playwright_sync.py'), `${shop.url}/`]) });
      // Under CI, tox would list an environment's packages with a pip that this one lacks.
      const offline = { ...env, VIRTUALENV_NO_SEED: '1', VIRTUALENV_NO_PERIODIC_UPDATE: '1' };
      assertWitnessed(await record([], [join(PYTHON_BIN, 'tox'), '--no-list-dependencies'], { cwd, env: offline }), shop);
    });
  }

  test("Vitest's browser mode needs no rule for its own socket, and its tests' writes are still blocked", async (t) => {
    const shop = await origin(t);
    const cwd = project({
      'vitest.config.mjs': `import { playwright } from '@vitest/browser-playwright';
        export default { cacheDir: 'cache', test: { browser: { enabled: true, headless: true, provider: playwright(), instances: [{ browser: 'chromium' }] } } };`,
      'order.test.js': `import { test } from 'vitest';
        test('orders', () => fetch('${shop.url}/order', { method: 'POST', mode: 'no-cors' }));`,
    });
    const run = await record([], ['vitest', 'run', '--configLoader', 'native'], { cwd, env: { ...env, NO_COLOR: '1' } });
    assert.match(run.stdout, /Tests +1 passed/, run.stderr);
    assert.deepEqual(
      run
        .guard()
        .filter(({ decision }) => decision !== 'dropped')
        .map(({ url }) => url),
      [`${shop.url}/order`],
    );
    assert.deepEqual(shop.received, []);
  });
});

describe('WebDriver', () => {
  const selenium = (url, setUp = '') => [
    PYTHON,
    '-c',
    `from selenium import webdriver
options = webdriver.ChromeOptions()
${setUp}
with webdriver.Chrome(options=options) as driver:
    driver.get("${url}/")
    driver.implicitly_wait(20)
    driver.find_element("xpath", "//body[contains(., 'status')]")`,
  ];
  const webdriverio = (url, more) => [
    process.execPath,
    '-e',
    `require('webdriverio').remote({ logLevel: 'error', connectionRetryCount: 0, capabilities: {
      browserName: 'chrome', 'wdio:chromedriverOptions': { binary: '${CHROMEDRIVER}', allowedIps: ['127.0.0.1'] }, ${more}
    } }).then(async (browser) => {
      await browser.url('${url}/');
      await browser.$('body*=status').waitForExist();
      await browser.deleteSession();
    });`,
  ];

  test('Selenium with a driver of its own is stopped, and the change that is given works', async (t) => {
    const shop = await origin(t, { '/': ORDERS_AT_ONCE });
    const options = { env: { ...env, SE_CHROMEDRIVER: CHROMEDRIVER } };
    const stopped = await record([], selenium(shop.url), options);
    assert.deepEqual([stopped.status, shop.connections], [125, 0], stopped.stderr);
    const change = stopped.manifest().foreign_browsers[0].remedy.replace(/^set /, 'import os; ');
    assertGuarded(await record([], selenium(shop.url, change), options), shop);
  });

  test("WebdriverIO's own choice of Chrome is stopped, and the change that is given works", async (t) => {
    const shop = await origin(t, { '/': ORDERS_AT_ONCE });
    // It would download a Chrome if it found none.
    const installed = project({ 'google-chrome': `#!/bin/sh\nexec '${browserPath()}' "$@"\n` });
    const stopped = await record([], webdriverio(shop.url, ''), { env: { ...env, PATH: `${installed}:${env.PATH}` } });
    assert.deepEqual([stopped.status, shop.connections], [125, 0], stopped.stderr);
    const [, change] = stopped.manifest().foreign_browsers[0].remedy.split('add to its capabilities: ');
    assertGuarded(await record([], webdriverio(shop.url, change ?? assert.fail(stopped.stderr)), { env }), shop);
  });

  for (const [name, command, setting] of [
    ['Selenium', (url) => selenium(url, 'options.enable_bidi = True'), /enable_bidi = False/],
    [
      'WebdriverIO',
      (url) => webdriverio(url, "'goog:chromeOptions': { binary: process.env.WEBWITNESS_BROWSER }"),
      /'wdio:enforceWebDriverClassic': true/,
    ],
  ]) {
    test(`${name} with BiDi is refused, and told how to select classic WebDriver`, async (t) => {
      const shop = await origin(t, { '/': ORDERS_AT_ONCE });
      const run = await record([], command(shop.url), { env });
      assert.notEqual(run.status, 0);
      assert.match(run.stderr, setting);
      assert.doesNotMatch(run.stderr, /freeze may be why/);
      assert.deepEqual(shop.received, []);
    });
  }
});

describe('tools for agents', () => {
  for (const [name, release, flags] of [
    ['1.10', 'chrome-devtools-mcp-1.10', []],
    ['with --config', 'chrome-devtools-mcp', ['--config', 'mine.json']],
    ['with --user-data-dir', 'chrome-devtools-mcp', ['--user-data-dir', 'profile']],
    ['with --channel', 'chrome-devtools-mcp', ['--channel', 'beta']],
  ]) {
    test(`chrome-devtools-mcp ${name}`, async (t) => {
      const shop = await origin(t, { '/': ORDERS_AT_ONCE });
      const cwd = project({ 'mine.json': '{"headless":true}' });
      const command = [...programOf(release, 'chrome-devtools-mcp'), '--no-performance-crux', ...flags];
      const { run, call } = await host(command, { cwd, env: { ...env, HOME: cwd } });
      await call('new_page', { url: `${shop.url}/` });
      await until(() => run.guard().length);
      run.child.stdin.end();
      assertGuarded(await run.ended, shop);
      assert.equal(existsSync(join(cwd, 'profile/Default')), flags.includes('profile'));
      assert.ok(!existsSync(join(cwd, '.cache/chrome-devtools-mcp/chrome-profile/Default')));
    });
  }

  for (const [name, open, daemon] of [
    ['playwright-cli', [...programOf('@playwright/cli', 'playwright-cli'), 'open'], /cliDaemon/],
    ['chrome-devtools', [...programOf('chrome-devtools-mcp', 'chrome-devtools'), 'new_page'], /daemon\/daemon/],
    ['chrome-devtools 1.10', [...programOf('chrome-devtools-mcp-1.10', 'chrome-devtools'), 'new_page'], /daemon\/daemon/],
  ]) {
    test(`${name} gets a daemon of the run's own, though another run has one, and it ends with the run`, async (t) => {
      const [shop, other] = await Promise.all([origin(t, { '/': ORDERS_AT_ONCE }), origin(t)]);
      const cwd = scratch();
      const visit = (url, then) => ['sh', '-c', `"$@" ${url}/ >&2; ${then}`, 'sh', ...open];
      const options = { cwd, env: { ...env, HOME: cwd } };
      const stay = `until [ -e ${cwd}/done ]; do sleep 0.1; done`;
      const lenient = record(['--allow-mutations'], visit(other.url, stay), { ...options, id: 'lenient' });
      await until(() => other.saw('GET', '/'));
      const wait = `until [ -s "$WEBWITNESS_RUN_DIR/guard.jsonl" ]; do sleep 0.1; done; ps -eo pid,ppid,args -ww > processes; echo $PPID`;
      const run = await record([], visit(shop.url, wait), options);
      execFileSync('touch', [join(cwd, 'done')]);
      assertGuarded(run, shop);
      assert.equal((await lenient).status, 0);
      const parents = [run, await lenient].map(({ child }) => child.pid).concat(1);
      const lines = readFileSync(join(cwd, 'processes'), 'utf8').split('\n');
      const daemons = lines.filter((line) => daemon.test(line)).map((line) => line.trim().split(/ +/, 2).map(Number));
      const ours = daemons.filter(([, parent]) => parents.includes(parent));
      assert.equal(ours.length, 2);
      await until(() => !ours.some(([pid]) => isRunning(pid)), 5);
    });
  }

  test('variables that name a browser elsewhere are unset, each with a warning', async () => {
    const names = ['SELENIUM_REMOTE_URL', 'PLAYWRIGHT_MCP_EXTENSION', 'AGENT_BROWSER_PROVIDER'];
    const run = await record([], ['env'], { env: Object.fromEntries(names.map((name) => [name, 'elsewhere'])) });
    assert.doesNotMatch(run.stdout, /=elsewhere/);
    assert.deepEqual(
      run
        .manifest()
        .warnings.map((warning) => warning.split(' ')[0])
        .sort(),
      names.sort(),
    );
  });
});
