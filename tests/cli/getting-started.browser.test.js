// From nothing to a run: the packages, a browser that starts, `init` and `--help`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { before, describe, test } from 'node:test';
import { runAction } from '../support/github.js';
import { origin, serve } from '../support/origin.js';
import { browserPath } from '../support/reviewer.js';
import { launch, ROOT, scratch, until, WEBWITNESS, webwitness } from '../support/webwitness.js';
import { sha256 } from '../support/written-run.js';

function folderWith(files, mode) {
  const cwd = scratch();
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(cwd, name)), { recursive: true });
    fs.writeFileSync(join(cwd, name), content, { mode });
  }
  return cwd;
}

describe('the packages', () => {
  const [dist, project] = [scratch(), folderWith({ 'package.json': '{}' })];
  const packaged = (ending) =>
    fs
      .readdirSync(dist)
      .filter((name) => name.endsWith(ending))
      .map((name) => join(dist, name));
  before(() => {
    // Compressing the debug binary would take most of a minute.
    const binary = join(folderWith({ webwitness: `#!/bin/sh\nexec '${WEBWITNESS}' "$@"\n` }, 0o755), 'webwitness');
    execFileSync(join(ROOT, 'packaging/assemble'), [binary, dist]);
    execFileSync(join(ROOT, 'packaging/npm-package'), [dist]);
    execFileSync('npm', ['install', '--offline', '--ignore-scripts', '--no-audit', ...packaged('.tgz')], { cwd: project });
    execFileSync('npm', ['ci', '--offline', '--no-audit'], { cwd: project });
  });

  test('the npm package brings no other name into the lock file', () => {
    const { packages } = JSON.parse(fs.readFileSync(join(project, 'package-lock.json')));
    assert.deepEqual(Object.keys(packages), ['', 'node_modules/webwitness']);
    assert.doesNotMatch(JSON.stringify(packages['node_modules/webwitness']), /dependencies/i);
  });

  test('the npm launcher passes on stdio, the exit status and signals', async () => {
    const run = (script) => launch('node_modules/.bin/webwitness', ['run', '--loopback-only', '--', 'sh', '-c', script], { cwd: project });
    const echoing = run('cat; exit 42');
    echoing.child.stdin.end('a b\n');
    assert.deepEqual([(await echoing.ended).status, echoing.stdout], [42, 'a b\n']);
    const waiting = run('trap "exit 9" TERM; echo ready; while :; do sleep 0.05; done');
    await until(() => waiting.stdout);
    waiting.child.kill('SIGTERM');
    assert.equal((await waiting.ended).status, 9);
    assert.match(waiting.stderr, /interrupted \(by SIGTERM\)/);
  });

  test('the Action takes an archive from an address only with its checksum', async (t) => {
    const archive = fs.readFileSync(packaged('.tar.gz')[0]);
    const { url } = await origin(t, { '/': serve('application/gzip', archive) });
    const install = (sum) =>
      runAction({ command: 'exit 5', archive: url, sha256: sum }, { cwd: scratch(), env: { PATH: process.env.PATH, no_proxy: '*' } });
    assert.match((await install('')).stderr, /needs its checksum/);
    assert.match((await install(sha256('other'))).stderr, /checksum is not/);
    assert.equal((await install(sha256(archive))).status, 5);
  });
});

describe('the first browser that starts is taken', () => {
  const failing = (words) => `#!/bin/sh\necho '${words}' >&2\nexit 1\n`;
  const BROKEN = {
    'bin/chromium': failing('error while loading shared libraries: libnss3.so: cannot open shared object file'),
    'bin/chromium-browser': failing('This command requires the chromium snap to be installed: /snap/bin/chromium'),
    'bin/google-chrome': failing('[1:1:FATAL:zygote_host_impl_linux.cc(128)] No usable sandbox!\n#1\n#2\n#3\n#4\n#5\n#6\n#7'),
  };

  test('past a missing library, a snap and a refused sandbox, in a download, and not as root', async () => {
    const download = '.cache/puppeteer/chrome/linux-140.0.1.2/chrome-linux64/chrome';
    const working = `#!/bin/sh\necho "$@" > "$HOME/flags"\nPATH='${process.env.PATH}' exec '${browserPath()}' "$@" --no-sandbox\n`;
    const home = folderWith({ ...BROKEN, [download]: working }, 0o755);
    const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
    fs.copyFileSync(WEBWITNESS, join(home, 'webwitness'));
    fs.chmodSync(dirname(home), 0o755);
    fs.chmodSync(home, 0o777);
    const env = {
      HOME: home,
      PATH: join(home, 'bin'),
      XDG_CONFIG_HOME: home,
      XDG_CACHE_HOME: undefined,
      PLAYWRIGHT_BROWSERS_PATH: undefined,
    };
    const { stdout, status } = await launch(join(home, 'webwitness'), ['doctor', '--json'], { cwd: home, env, ...nobody }).ended;
    assert.equal(status, 0, stdout);
    // On macOS, and where Chrome is in /opt, the system's own is found first.
    const { browser } = JSON.parse(stdout);
    assert.ok(browser === join(home, download) || /^\/(Applications|opt)\//.test(browser), browser);
    if (browser.startsWith(home)) assert.doesNotMatch(fs.readFileSync(join(home, 'flags'), 'utf8'), /no-sandbox/);
  });

  test('or each gets its remedy', async () => {
    const cwd = folderWith(BROKEN, 0o755);
    const remedies = {
      chromium: /install-deps/,
      'chromium-browser': /a snap that cannot run/,
      'google-chrome': /refuses its sandbox.*chromium-sandbox/,
    };
    for (const [name, remedy] of Object.entries(remedies)) {
      assert.match((await webwitness(['inspect', '--browser', `bin/${name}`, 'data:,'], { cwd })).stderr, remedy);
    }
  });
});

test("init proposes what a project's files say, allows nothing, and overwrites nothing", async () => {
  const cwd = folderWith({
    'package.json':
      '\ufeff{ "homepage": "https://github.com/a/b", "scripts": { "dev": "vite --port 5199" }, "devDependencies": { "@playwright/test": "1" } }',
    '.env.production':
      'API=https://user:made-up-4711@API.shop.test/v1?key=made-up-4712\r\n# OLD=https://old.shop.test\r\nSELF=http://localhost:1\r\n',
    '.env.development': 'API=https://staging.shop.test\n',
    '.cursor/mcp.json': '{ "mcpServers": {} }',
    'CLAUDE.md': '',
  });
  const init = (...flags) => webwitness(['init', ...flags], { cwd, env: { PATH: '', HOME: cwd } });
  const read = (name) => fs.readFileSync(join(cwd, name), 'utf8');
  const { stdout } = await init();
  assert.match(
    stdout,
    /npx playwright test[^]*localhost:5199[^]*api.shop.test is blocked[^]*would write .mcp.json[^]*mcp.json is left as it is/,
  );
  assert.doesNotMatch(stdout + read('webwitness.toml'), /made-up|old.shop|github.com/);
  assert.ok(!fs.existsSync(join(cwd, '.mcp.json')));
  const passes = async (...request) => (await webwitness(['check', ...request], { cwd })).status === 0;
  const write = ['POST', 'localhost:5199/api'];
  assert.deepEqual(
    [await passes('GET', 'api.shop.test'), await passes('GET', 'staging.shop.test'), await passes(...write)],
    [false, true, false],
  );
  fs.writeFileSync(join(cwd, 'webwitness.toml'), read('webwitness.toml').replace('# "write', '"write'));

  assert.equal((await init('--yes')).status, 0);
  assert.ok(await passes(...write));
  assert.deepEqual(JSON.parse(read('.mcp.json')).mcpServers.webwitness, { command: 'webwitness', args: ['mcp'] });
  assert.match(read('.claude/skills/webwitness/SKILL.md'), /^---\nname: webwitness\n[^]*rerun/);
  assert.equal(read('.cursor/mcp.json'), '{ "mcpServers": {} }');
});

async function initIn(files) {
  const cwd = folderWith(files);
  const { stdout } = await webwitness(['init', '--yes'], { cwd, env: { PATH: '', HOME: cwd } });
  const passes = async (...request) => (await webwitness(['check', ...request], { cwd })).status === 0;
  return { stdout, passes, settings: fs.readFileSync(join(cwd, 'webwitness.toml'), 'utf8') };
}

test("init works a project's ports and command out of its own settings", async () => {
  const vite = { 'package.json': '{ "devDependencies": { "vite": "8", "@playwright/test": "1" } }' };
  const portsOf = async (files) => [...(await initIn({ ...vite, ...files })).stdout.matchAll(/localhost:(\d+)/g)].map(([, port]) => port);
  const config = `const PORT = process.env.PORT || '3100'; // http://localhost:1
    const baseURL = \`http://localhost:\${PORT}\`;
    export default defineConfig({ use: { baseURL }, projects: [
      { name: 'setup' },
      { name: 'Mobile Chrome', use: { ...devices['Pixel 5'] }, dependencies: ['setup'] },
      { name: 'phone', use: { ...devices['iPhone 12'] } },
      { name: 'gecko', use: { browserName: 'firefox' } },
    ] });`;
  assert.deepEqual(await portsOf({ 'playwright.config.ts': config }), ['3100']);
  assert.deepEqual(await portsOf({ '.env': 'PORT=1000', '.env.development': 'export PORT="4100" # ours\nDB_PORT=5432' }), ['4100']);
  const proxying = `export default { server: { proxy: { '/api': { target: 'http://127.0.0.1:8081' } } } }`;
  assert.deepEqual(await portsOf({ 'vite.config.js': proxying }), ['5173', '8081']);

  const { stdout } = await initIn({ ...vite, 'playwright.config.ts': config, '.pnp.cjs': '' });
  assert.match(stdout, /No coding agent was found.*\n.*"mcpServers"[^]*run -- yarn playwright test --project='Mobile Chrome'\n$/);
});

test('init calls production only what the files do, and writes no part of a credential', async () => {
  const { stdout, settings } = await initIn({
    '.env':
      'DOMAIN=shop.test\nPRODUCT_API_URL=https://products.test\nPROD_DB=postgres://ann:p@ss.word9@DB.shop.test/x\nPROD_TUNNEL=http://localhost:8443\n',
    '.env.production':
      'API_HOST=api.shop.test\nFEED=wss://feed.${DOMAIN}/\nKEY=made.up\nODD=https://ann.lee:12/3@a.test\nLOST=https://a.${NONE}\nALL=https://b.test,https://c.test\n',
    'vercel.json': '{ "redirects": [{ "source": "/live", "destination": "https://chat.test/x" }] }',
  });
  const hosts = (pattern) => [...settings.matchAll(pattern)].map(([, host]) => host).sort();
  assert.deepEqual(hosts(/^ +"(.*?)"/gm), ['api.shop.test', 'db.shop.test', 'feed.shop.test']);
  assert.deepEqual(hosts(/^ +# "(.*?)"/gm), ['chat.test', 'products.test', 'shop.test']);
  assert.doesNotMatch(stdout + settings, /word9|ann|made\.up|8443/);
  assert.match(stdout, /the host in ODD is not blocked[^]*the host in ALL is not blocked/);
});

test("init takes over Antigravity's web rules, and only comments on what they allow", async () => {
  const permissions = { deny: ['read_url(bank.test)', 'command(rm)'], ask: ['execute_url(shop.test)'], allow: ['execute_url(ci.test)'] };
  const { settings, passes } = await initIn({ '.gemini/antigravity-cli/settings.json': JSON.stringify({ permissions }) });
  const withMutations = (...request) => passes('--allow-mutations', ...request);
  assert.deepEqual(
    await Promise.all([
      passes('GET', 'www.bank.test'),
      passes('GET', 'shop.test'),
      withMutations('POST', 'shop.test'),
      passes('POST', 'ci.test'),
    ]),
    [false, true, false, false],
  );
  assert.match(settings, /^ +# "write\(ci.test\)"/m);
});

test('--help groups the commands by task, and a command has an example', async () => {
  assert.match((await webwitness(['--help'])).stdout, /Guard an agent:\n +run +Guard[^]*Review a run:\n +list/);
  assert.match((await webwitness(['diff', '--help'])).stdout, /Example:\n +webwitness diff previous latest/);
  assert.match((await webwitness(['reprot'])).stderr, /similar.*report/);
});
