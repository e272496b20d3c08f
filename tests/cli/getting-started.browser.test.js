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
  const init = (...flags) => webwitness(['init', ...flags], { cwd, env: { PATH: '' } });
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

test('--help groups the commands by task, and a command has an example', async () => {
  assert.match((await webwitness(['--help'])).stdout, /Guard an agent:\n +run +Guard[^]*Review a run:\n +list/);
  assert.match((await webwitness(['diff', '--help'])).stdout, /Example:\n +webwitness diff previous latest/);
  assert.match((await webwitness(['reprot'])).stderr, /similar.*report/);
});
