import assert from 'node:assert/strict';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { browserPath } from '../support/reviewer.js';
import { launch, record, scratch, webwitness } from '../support/webwitness.js';

const CONFIG = `export default {
  testMatch: '**/*.spec.ts',
  projects: [
    { name: 'new headless', use: { channel: 'chromium' } },
    // { name: 'Edge', use: { launchOptions: { executablePath: '/edge' } } },
    /* { name: 'beta',
         use: { channel: 'chrome-beta' } }, */
    { name: 'branded', use: { channel: 'chrome', launchOptions: { executablePath: '/own' } } },
    { name: 'ours', use: { launchOptions: { executablePath: process.env.WEBWITNESS_BROWSER } } },
  ],
};`;

async function results(flags, cwd) {
  const { status, stdout } = await webwitness(['doctor', '--json', ...flags], { cwd });
  const { checks } = JSON.parse(stdout);
  return { status, found: (result) => checks.filter((check) => check.result === result).map(({ name, detail }) => `${name}: ${detail}`) };
}

test('doctor passes on a working machine, says what to paste, and leaves nothing behind', async () => {
  const { status, stdout, cwd } = await webwitness(['doctor']);
  assert.equal(status, 0, stdout);
  assert.match(stdout, /^ok +probe +\w+\/\d+.* goes through the guard$/m);
  assert.match(stdout, /"args": \["run", "--", "npx", "@playwright\/mcp"\]/);
  assert.deepEqual(readdirSync(cwd), []);
});

test('doctor reports every fault at once', async () => {
  const cwd = scratch();
  const wrapper = `#!/bin/sh\nexec '${browserPath()}' "$@" --no-proxy-server\n`;
  writeFileSync(join(cwd, 'browser'), wrapper, { mode: 0o755 });
  writeFileSync(join(cwd, 'webwitness.toml'), 'prodution = ["app.test"]\n');
  const { status, found } = await results(['--browser', './browser', '--runs-dir', 'browser/runs'], cwd);
  assert.equal(status, 1);
  assert.match(
    found('failed').join('\n'),
    /^settings: [^]*production[^]*^runs folder: .*--runs-dir[^]*^probe: .*does not use the guard's proxy/m,
  );
});

test('a Playwright config that names its own browser gets a warning, from doctor and from a run', async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'playwright.config.ts'), CONFIG);
  const { status, found } = await results([], cwd);
  assert.equal(status, 0);
  assert.deepEqual(
    found('warning').map((warning) => warning.split(',')[0]),
    ['playwright: playwright.config.ts:8 sets `executablePath`'],
  );
  assert.match((await record([], ['true'], { cwd })).stderr, /warning playwright.config.ts:8 sets `executablePath`/);
});

test('the completions for bash complete a command', async () => {
  const script =
    'eval "$("$WEBWITNESS" completions bash)"; COMP_WORDS=(webwitness doc) COMP_CWORD=1; _webwitness webwitness doc webwitness; echo "${COMPREPLY[@]}"';
  assert.equal((await launch('bash', ['-c', script]).ended).stdout, 'doctor\n');
});
