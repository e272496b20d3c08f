// Settings and rules, through `check` and `init`. Nothing here opens a socket.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, launch, scratch, webwitness } from '../support/webwitness.js';

function project(settings) {
  const cwd = scratch();
  writeFileSync(join(cwd, 'webwitness.toml'), settings);
  return cwd;
}

async function check(args, cwd) {
  const { status, stdout, stderr } = await webwitness(['check', '--json', ...args], { cwd });
  assert.ok(status < 2, stderr);
  return { status, ...JSON.parse(stdout) };
}

test('check names the deciding rule and its line, from a folder below the file', async () => {
  const cwd = join(project('allow = ["write(app.test)"]\ndeny = [\n  "DELETE(app.test/users/*)",\n]\n'), 'src');
  mkdirSync(cwd);
  const denied = await check(['delete', 'https://app.test/users/7'], cwd);
  assert.deepEqual([denied.status, denied.decision, denied.rule], [1, 'blocked', 'DELETE(app.test/users/*)']);
  assert.match(denied.reason, /webwitness\.toml:3/);
  assert.equal((await check(['POST', 'app.test/users/7'], cwd)).status, 0);
});

test('the remedy, pasted into a shell, lets that request through and no other', async () => {
  const url = "http://localhost:3000/it's/$(x)/a*b";
  const { remedy, held } = await check(['POST', url]);
  assert.ok(held);
  const pasted = (address) => launch('sh', ['-c', `"$WEBWITNESS" check POST "$0" ${remedy}`, address]).ended;
  assert.equal((await pasted(url)).status, 0);
  assert.equal((await pasted(url.replace('*', 'other'))).status, 1);
});

test('behind --loopback-only, the remedy still names the production rule', async () => {
  const { remedy } = await check(['GET', 'shop.test/cart', '--loopback-only', '--production', 'shop.test']);
  assert.match(remedy, /^leave out --loopback-only.*; then --allow-production 'read\(shop\.test\/cart\)'$/);
});

test("flags add to the file's lists and override its values", async () => {
  const cwd = project('preset = "strict"\nproduction = ["a.test"]\n');
  const flags = ['--preset', 'default', '--production', 'b.test'];
  const statuses = await Promise.all(['a', 'b', 'c'].map(async (name) => (await check(['GET', `${name}.test`, ...flags], cwd)).status));
  assert.deepEqual(statuses, [1, 1, 0]);
});

test('a BOM, CRLF, kebab-case, capitals and pasted URLs mean the same as clean settings', async () => {
  const cwd = project('\ufeff# shop\r\nallow-mutations = true\r\nproduction = " HTTPS://Shop.Example.com./cart?x=1 "\r\n');
  assert.equal((await check(['GET', 'http://shop.example.com/'], cwd)).rule, 'production(shop.example.com)');
  assert.equal((await check(['POST', 'http://example.com/'], cwd)).decision, 'allowed');
});

test('a misspelt key or action stops start-up at its line, with the right word', async () => {
  for (const [settings, expected] of [
    ['# hosts\n\nprodution = ["a.test"]\n', /webwitness\.toml:3: .*did you mean "production"/],
    ['allow = [\n  "read(*)",\n  "wirte(a.test)",\n]\n', /webwitness\.toml:3: .*did you mean "write"/],
    ['\nallow_mutations = "yes"\n', /webwitness\.toml:2: .*boolean/],
    ['deny = ["any(a.test:http)"]\n', /webwitness\.toml:1: .*not a port/],
    ['allow = ["POST(10.0.0.5/1/cart)"]\n', /webwitness\.toml:1: .*a range or a path/],
  ]) {
    const { status, stderr } = await webwitness(['check', 'GET', 'a.test'], { cwd: project(settings) });
    assert.equal(status, 2);
    assert.match(stderr, expected);
  }
});

test('check classes a body, and judges what a client does', async () => {
  const graphql = (query) => check(['POST', 'a.test/graphql', '--graphql', 'a.test/graphql', '-d', JSON.stringify({ query })]);
  assert.equal((await graphql('query Look { a }')).kind, 'read');
  assert.equal((await graphql('mutation Wipe { a }')).remedy, "--allow 'POST(a.test/graphql#Wipe)'");
  assert.equal((await check(['download', 'a.test/setup.exe'])).status, 1);
  assert.equal((await check(['navigate', 'a.test/admin', '--deny', 'navigate(a.test/admin)'])).status, 1);
  assert.equal((await check(['GET', 'a.test/admin', '--deny', 'navigate(a.test/admin)'])).status, 0);
});

test('init writes settings that are valid with every example switched on, and never overwrites', async () => {
  const { cwd, status } = await webwitness(['init']);
  assert.equal(status, 0);
  const path = join(cwd, 'webwitness.toml');
  const edited = readFileSync(path, 'utf8').replaceAll(/^# (\w+ = )/gm, '$1');
  writeFileSync(path, edited);
  assert.equal((await check(['DELETE', 'a.test'], cwd)).rule, 'DELETE(*)');
  assert.equal((await webwitness(['init'], { cwd })).status, 2);
  assert.equal(readFileSync(path, 'utf8'), edited);
});

test('the published schema is current, and the manual has every setting', async () => {
  const { stdout } = await webwitness(['init', '--schema']);
  assert.equal(
    readFileSync(join(ROOT, 'docs/webwitness.schema.json'), 'utf8'),
    stdout,
    'run: webwitness init --schema > docs/webwitness.schema.json',
  );
  const manual = readFileSync(join(ROOT, 'docs/settings.md'), 'utf8');
  assert.deepEqual(
    Object.keys(JSON.parse(stdout).properties).filter((key) => !manual.includes(`\`${key}\``)),
    [],
  );
});
