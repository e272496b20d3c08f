// pack, unpack, verify and prune.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startProxy } from '../support/proxy.js';
import { launch, scratch, until, webwitness } from '../support/webwitness.js';
import { filesIn, sha256, writeRun, zstd } from '../support/written-run.js';

const CONTENT = { steps: [{ after: { text: 'one' } }, { after: { text: 'two' } }], network: [{ response: 'hello' }] };

/** A folder that holds the run `one`, and a way to give commands there. */
function project() {
  const cwd = scratch();
  return {
    cwd,
    dir: writeRun(cwd, 'one', CONTENT),
    read: (path) => fs.readFileSync(join(cwd, path)),
    cli: (...args) => webwitness(args, { cwd }),
  };
}

/** A tar member with whatever header it is given, true or not. */
function member(name, content = '', { type = '0', link = '', size = content.length } = {}) {
  const header = Buffer.alloc(512);
  for (const [at, text] of [
    [0, name],
    [100, '0000644'],
    [124, size.toString(8).padStart(11, '0')],
    [148, ' '.repeat(8)],
    [156, type],
    [157, link],
    [257, 'ustar  '],
  ])
    header.write(text, at);
  header.write(
    `${header
      .reduce((sum, byte) => sum + byte)
      .toString(8)
      .padStart(6, '0')}\0`,
    148,
  );
  return Buffer.concat([header, Buffer.from(content), Buffer.alloc(-content.length & 511)]);
}

test('an archive depends on the contents alone, and plain tar opens it', async () => {
  const { cwd, dir, read, cli } = project();
  await cli('pack', 'one', '-o', 'first.tar.zst');
  fs.utimesSync(join(dir, 'run.json'), 5, 5);
  fs.chmodSync(join(dir, 'steps.jsonl'), 0o600);
  await cli('pack', 'one');
  await cli('pack', 'first.tar.zst', '-o', 'again.tar.zst');
  assert.deepEqual(read('one.tar.zst'), read('first.tar.zst'));
  assert.deepEqual(read('again.tar.zst'), read('first.tar.zst'));
  execFileSync('tar', ['-xf', 'first.tar.zst'], { cwd });
  assert.deepEqual(filesIn(join(cwd, 'one')), filesIn(dir));
  assert.equal((await cli('verify', './one')).status, 0);
});

test('a run that someone packed with tar opens too', async () => {
  const { cwd, dir, cli } = project();
  for (const [from, what] of [
    [cwd, 'runs/one'],
    [dir, '.'],
  ]) {
    fs.writeFileSync(
      join(cwd, 'by hand.tzst'),
      zstd(execFileSync('tar', ['-cf', '-', what], { cwd: from, env: { ...process.env, COPYFILE_DISABLE: '1' } })),
    );
    assert.equal((await cli('verify', 'by hand.tzst')).status, 0, what);
  }
});

test('a pack that fails leaves the earlier file as it was', async () => {
  const { cwd, dir, read, cli } = project();
  fs.writeFileSync(join(cwd, 'out.tar.zst'), 'earlier');
  fs.symlinkSync(join(cwd, 'out.tar.zst'), join(dir, 'steps/link'));
  const { status, stderr } = await cli('pack', 'one', '-o', 'out.tar.zst');
  assert.equal(status, 2);
  assert.match(stderr, /"steps\/link" is a link/);
  assert.equal(String(read('out.tar.zst')), 'earlier');
  assert.deepEqual(fs.readdirSync(cwd).sort(), ['out.tar.zst', 'runs']);
});

test('unpack restores a run, and never overwrites another', async () => {
  const { cwd, dir, cli } = project();
  await cli('pack', 'one');
  assert.match((await cli('unpack', 'one.tar.zst', '--runs-dir', 'other')).stdout, /unpacked into other\/one/);
  assert.deepEqual(filesIn(join(cwd, 'other/one')), filesIn(dir));
  assert.match((await cli('unpack', 'one.tar.zst')).stdout, /already in/);
  fs.writeFileSync(join(dir, 'console.jsonl'), 'mine');
  const { status, stderr } = await cli('unpack', 'one.tar.zst');
  assert.equal(status, 2);
  assert.match(stderr, /never overwritten/);
  assert.equal(fs.readFileSync(join(dir, 'console.jsonl'), 'utf8'), 'mine');
  assert.deepEqual(fs.readdirSync(join(cwd, 'other')).sort(), ['.gitignore', 'one']);
  assert.deepEqual(fs.readdirSync(join(cwd, 'runs')), ['one']);
});

test('a bad archive is refused with its cause, and nothing is written', async () => {
  const { cwd, read, cli } = project();
  await cli('pack', 'one');
  const manifest = (fields) => member('r/run.json', JSON.stringify({ format: 1, id: 'r', ...fields }));
  const archive = (...members) => zstd(Buffer.concat([...members, Buffer.alloc(1024)]));
  const cases = [
    [archive(manifest(), member('r/../../../escaped', 'x')), /leads outside/],
    [archive(manifest(), member(join(cwd, 'escaped'), 'x')), /leads outside/],
    [archive(manifest(), member('r/steps', '', { type: '2', link: cwd }), member('r/steps/escaped', 'x')), /is a link/],
    [archive(manifest(), member('r/steps.jsonl', '', { type: '1', link: join(cwd, 'one.tar.zst') })), /is a link/],
    [archive(manifest(), member('r/huge', '', { size: 5 * 2 ** 30 })), /limit of 4 GiB/],
    [archive(manifest(), Buffer.concat(Array(100_000).fill(member('r/many')))), /limit of 100000 files/],
    [archive(member('long', 'x'.repeat(1 << 20), { type: 'L' }), manifest()), /header is too long/],
    [archive(manifest({ id: '../escaped' })), /cannot name a file/],
    [archive(manifest({ format: 2 })), /format 2/],
    [archive(member('notes.txt', 'x')), /not a run/],
    [read('one.tar.zst').subarray(0, 300), /truncated/],
    [read('one.tar.zst').subarray(0, -2), /truncated/],
    ['', /truncated|not a run/],
    ['<html>Sign in</html>', /not a \.tar\.zst/],
  ];
  for (const [content, cause] of cases) {
    fs.writeFileSync(join(cwd, 'bad.tar.zst'), content);
    const before = filesIn(cwd);
    const { status, stderr } = await cli('unpack', 'bad.tar.zst', '--runs-dir', 'a/b');
    assert.match(stderr, cause);
    assert.equal(status, 2);
    assert.deepEqual(filesIn(cwd), before);
  }
});

test('verify names each changed, missing and added file', async () => {
  const { dir, cli } = project();
  assert.match((await cli('verify', 'one')).stdout, /^verified: 14 files/);
  fs.writeFileSync(join(dir, 'run.json'), 'no longer JSON');
  fs.rmSync(join(dir, 'steps/1.after.png'));
  fs.writeFileSync(join(dir, 'steps/extra\x1b[2J'), '');
  const { status, stdout } = await cli('verify', 'one');
  assert.equal(status, 1);
  assert.deepEqual(stdout.split('\n').slice(0, 3), ['changed run.json', 'missing steps/1.after.png', 'added   steps/extra\\u{1b}[2J']);
});

test('only the digest catches a run that was sealed again', async () => {
  const { dir, cli } = project();
  const sums = fs.readFileSync(join(dir, 'SHA256SUMS'), 'utf8');
  assert.equal((await cli('verify', 'one', '--digest', `sha256:${sha256(sums).toUpperCase()} `)).status, 0);
  fs.writeFileSync(join(dir, 'network.jsonl'), '');
  fs.writeFileSync(join(dir, 'SHA256SUMS'), sums.replace(/\w+(?= {2}network)/, sha256('')));
  assert.equal((await cli('verify', 'one')).status, 0);
  assert.equal((await cli('verify', 'one', '--digest', sha256(sums))).status, 1);
});

test('prune goes by age, count or size, and spares failed runs unless told', async () => {
  const cases = [
    [
      ['--older-than', '25d'],
      ['b', 'c', 'd'],
    ],
    [
      ['--keep', '1'],
      ['b', 'd'],
    ],
    [['--keep', '1', '--include-failed'], ['d']],
    [
      ['--max-size', '350kB'],
      ['b', 'c', 'd'],
    ],
    [
      ['--keep', '0', '--dry-run'],
      ['a', 'b', 'c', 'd'],
    ],
    [[], ['a', 'b', 'c', 'd']],
  ];
  for (const [flags, left] of cases) {
    const cwd = scratch();
    for (const [id, days, status] of [
      ['a', 40, 'passed'],
      ['b', 30, 'failed'],
      ['c', 20, 'passed'],
      ['d', 10, 'passed'],
    ]) {
      writeRun(cwd, id, {
        manifest: { status, started: new Date(Date.now() - days * 864e5).toJSON() },
        console: [{ text: 'x'.repeat(1e5) }],
      });
    }
    fs.mkdirSync(join(cwd, 'runs/not-a-run'));
    const { status } = await webwitness(['prune', ...flags], { cwd });
    assert.equal(status, flags.length ? 0 : 2);
    assert.deepEqual(fs.readdirSync(join(cwd, 'runs')).sort(), [...left, 'not-a-run'], String(flags));
  }
});

test('a live run is neither pruned nor packed', async (t) => {
  const { cwd } = await startProxy(t, [], { id: 'live' });
  assert.match((await webwitness(['prune', '--keep', '0', '--include-failed'], { cwd })).stdout, /kept live \(running\)/);
  assert.match((await webwitness(['pack', 'live'], { cwd })).stderr, /still being recorded/);
});

test('Ctrl-C leaves no draft of an archive, and a full disk names the file', async () => {
  const cwd = scratch();
  const dir = writeRun(cwd, 'big', { steps: [{}] });
  fs.writeFileSync(join(dir, 'bodies.bin'), randomBytes(12e6).toString('hex'));
  const packing = launch('sh', ['-c', 'exec "$WEBWITNESS" pack big'], { cwd });
  await until(() => fs.readdirSync(cwd).some((name) => name.startsWith('.draft')));
  packing.child.kill('SIGINT');
  assert.equal((await packing.ended).signal, 'SIGINT');
  assert.deepEqual(fs.readdirSync(cwd), ['runs']);
  const full = await launch('sh', ['-c', `trap '' XFSZ; ulimit -f 8; exec "$WEBWITNESS" report -o out.html`], { cwd }).ended;
  assert.match(full.stderr, /cannot write out.html: File too large/);
  assert.deepEqual(fs.readdirSync(cwd), ['runs']);
});
