// Finding a commit's runs, pairing their tests, and what is accepted or unstable.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { origin } from '../support/origin.js';
import { gitIn, repository } from '../support/repository.js';
import { launch, scratch, webwitness } from '../support/webwitness.js';
import { writeRun } from '../support/written-run.js';

/** A run with one step in each test. `texts` has what each test's page shows, or that with more of the test. */
function writeSuite(cwd, id, texts, manifest = {}, more = {}) {
  const tests = Object.entries(texts).map(([title, shown]) => ({ title, ...(shown.text ? shown : { text: shown }) }));
  const steps = tests.map(({ title, text, site = 'http://shop.test', path = title }, test) => ({
    test,
    tab: test + 1,
    label: 'click',
    url: `${site}/${path}`,
    after: { text },
  }));
  return writeRun(cwd, id, { manifest: { counts: { steps: steps.length }, ...manifest }, tests, steps, ...more });
}

const diff = async (cwd, ...words) => {
  const { stdout, stderr, status } = await webwitness(['diff', '--json', ...words], { cwd });
  assert.ok(stdout, stderr);
  const found = JSON.parse(stdout);
  return { ...found, status, states: Object.fromEntries(found.tests.map(({ title, state }) => [title, state])) };
};

test("a test's baseline is in the nearest shared commit with a clean, sealed run in which it passed", async () => {
  const { cwd, git, commit, first } = repository();
  const [before, second, fork] = [commit(), commit(), commit()];
  git('switch', '-c', 'topic');
  const own = commit({ topic: '' });
  git('switch', 'main');
  const later = commit();
  git('switch', 'topic');
  writeSuite(cwd, 'oldest', { tea: 'old' }, { git_commit: first });
  writeSuite(cwd, 'before', { pot: 'whole', tea: 'old' }, { git_commit: before });
  writeSuite(cwd, 'rerun', { tea: 'again' }, { git_commit: fork, command: ['webwitness', 'rerun', 'oldest'] });
  writeSuite(cwd, 'shard-1', { tea: 'one', pot: { text: 'broken', outcome: 'failed' } }, { git_commit: second, status: 'failed' });
  writeSuite(cwd, 'shard-2', { mug: 'two' }, { git_commit: second });
  writeSuite(cwd, 'modified', { tea: 'edited' }, { git_commit: fork, git_modified: true });
  fs.rmSync(join(writeSuite(cwd, 'unsealed', { tea: 'cut' }, { git_commit: fork }), 'SHA256SUMS'));
  writeSuite(cwd, 'later', { tea: 'later' }, { git_commit: later });
  writeSuite(cwd, 'topic', { mug: 'two', pot: 'whole', tea: 'one' }, { git_commit: own });
  const found = await diff(cwd, 'git:main', 'topic');
  assert.deepEqual([found.status, found.states], [0, { mug: 'same', pot: 'same', tea: 'same' }]);
  assert.match(
    found.baseline,
    new RegExp(`^2 runs of commit ${second.slice(0, 12)}, 1 commit before .*passed over 1 run made with tracked files modified`),
  );
  assert.equal((await diff(cwd, 'shard-1', 'topic')).states.pot, 'changed');

  // From a store, only those commits' archives are read.
  const store = scratch();
  assert.equal((await webwitness(['push', '--all', '--store', store], { cwd })).status, 0);
  for (const name of ['oldest', 'later', 'modified', 'unsealed']) fs.writeFileSync(join(store, `${name}.tar.zst`), 'damaged');
  const stored = await diff(cwd, 'git:main', join(cwd, 'runs/topic'), '--store', store, '--runs-dir', scratch());
  assert.deepEqual(stored.states, found.states);
});

test('a run notes whether tracked files were modified', async () => {
  const { cwd } = repository({ tracked: 'one' });
  const isModified = async (id) => {
    await webwitness(['run', '--loopback-only', '--run-id', id, '--', 'true'], { cwd });
    return JSON.parse(fs.readFileSync(join(cwd, 'runs', id, 'run.json'))).git_modified;
  };
  fs.writeFileSync(join(cwd, 'untracked'), '');
  assert.equal(await isModified('clean'), undefined);
  fs.writeFileSync(join(cwd, 'tracked'), 'two');
  assert.equal(await isModified('edited'), true);
});

test('a shallow clone gets the command that mends it, and a store that cannot be read is an error', async () => {
  const { cwd: upstream, git, commit, first } = repository();
  commit();
  git('switch', '-c', 'topic');
  commit();
  const cwd = scratch();
  gitIn(cwd)('clone', '--depth=1', '--branch=topic', `file://${upstream}`, '.');
  writeSuite(cwd, 'main', { tea: 'one' }, { git_commit: first });
  const gate = (...flags) => webwitness(['run', '--loopback-only', '--baseline', 'git:main', ...flags, '--', 'true'], { cwd });
  const shallow = await gate();
  assert.equal(shallow.status, 125);
  assert.equal((await launch('sh', ['-c', /too shallow.*run `(.*)`/.exec(shallow.stderr)[1]], { cwd }).ended).status, 0);
  assert.match((await gate()).stderr, /baseline: 1 run of commit/);

  const unreachable = await gate('--store', join(cwd, 'missing'));
  assert.equal(unreachable.status, 125);
  assert.match(unreachable.stderr, /cannot use the store/);
  assert.match((await webwitness(['diff', 'git:mian', 'main'], { cwd })).stderr, /has no branch mian/);
});

test('new and removed tests differ, and those of another shard do not', async () => {
  const cwd = scratch();
  writeSuite(cwd, 'a', { tea: 'one', mug: 'two' });
  writeSuite(cwd, 'b', { pot: 'three', tea: 'one' });
  writeSuite(cwd, 'shard', { tea: { text: 'one', shard: '1/2' } });
  const found = await diff(cwd, 'a', 'b');
  assert.deepEqual([found.verdict, found.states], ['different', { mug: 'removed', pot: 'added', tea: 'same' }]);
  assert.equal((await diff(cwd, 'a', 'b', '--test', 'tea')).verdict, 'same');
  const shard = await diff(cwd, 'a', 'shard');
  assert.deepEqual([shard.verdict, shard.states.mug], ['same', 'elsewhere']);
  await webwitness(['accept', 'a', 'b'], { cwd });
  assert.equal((await diff(cwd, 'a', 'b')).verdict, 'accepted');
});

test('an accepted change covers its values and its places, in part if asked, until it is pruned', async () => {
  const cwd = scratch();
  const accept = (...words) => webwitness(['accept', ...words], { cwd });
  const at = (text, port) => ({ text: `${text} at localhost:${port}`, site: `http://localhost:${port}` });
  writeSuite(cwd, 'a', { tea: at('£3', 3001), mug: at('£3', 3001), pot: at('£3', 3001) });
  writeSuite(cwd, 'b', { tea: at('£4', 3002), mug: at('£4', 3002), pot: at('£3', 3002) });
  writeSuite(cwd, 'again', { tea: at('£4', 3003), mug: at('£4', 3003), pot: at('£3', 3003) });
  writeSuite(cwd, 'further', { tea: at('£5', 3004), mug: at('£4', 3004), pot: at('£4', 3004) });
  assert.deepEqual(
    (await diff(cwd, 'a', 'b')).differences.map(({ sightings }) => sightings.length),
    [2],
  );
  await accept('a', 'b', '--test', 'tea');
  assert.deepEqual((await diff(cwd, 'a', 'b')).states, { mug: 'changed', pot: 'same', tea: 'accepted' });
  await accept('a', 'b');
  const again = await diff(cwd, 'a', 'again');
  assert.deepEqual([again.verdict, again.status, again.stale], ['accepted', 0, []]);
  assert.equal((await diff(cwd, 'a', 'again', '--raw')).verdict, 'different');
  assert.deepEqual((await diff(cwd, 'a', 'further')).states, { mug: 'accepted', pot: 'changed', tea: 'changed' });

  writeSuite(cwd, 'shard', { mug: { ...at('£4', 3005), shard: '2/2' } });
  assert.equal((await diff(cwd, 'b', 'shard')).stale.length, 1);
  assert.match((await accept('--prune', 'b', 'again')).stdout, /removed 2 accepted changes/);
  assert.deepEqual(fs.readdirSync(join(cwd, 'webwitness.accepted')), []);
  fs.writeFileSync(join(cwd, 'webwitness.accepted/merged.toml'), '<<<<<<< HEAD\n');
  assert.match((await accept('a', 'b')).stderr, /cannot read webwitness\.accepted\/merged\.toml; remove it/);
});

test("what differs between the baseline's own runs is unstable, and its line quiets it", async () => {
  const { cwd, first } = repository();
  const write = (id, visitors, mug, git_commit) =>
    writeSuite(
      cwd,
      id,
      { tea: `${visitors} people are looking`, mug },
      { git_commit },
      {
        network: [{ step: 1, test: 0, type: 'application/json', response: JSON.stringify({ views: visitors, price: 3 }) }],
        guard: git_commit ? [] : [{ step: 1, test: 0, method: 'POST', url: 'http://shop.test/track', kind: 'write', decision: 'blocked' }],
      },
    );
  write('main-1', 12, 'A mug', first);
  write('main-2', 31, 'A mug', first);
  write('same', 7, 'A mug');
  write('changed', 7, 'A jug');
  const found = await diff(cwd, 'git:main', 'same');
  assert.deepEqual([found.verdict, found.status, found.states], ['unstable', 0, { mug: 'same', tea: 'unstable' }]);
  assert.deepEqual(found.new_writes, [{ decision: 'blocked', request: 'POST http://shop.test/track', test: 'shop.spec.js › tea' }]);
  assert.deepEqual((await diff(cwd, 'git:main', 'changed')).states, { mug: 'changed', tea: 'unstable' });
  const { stdout } = await webwitness(['diff', 'git:main', 'same'], { cwd });
  fs.writeFileSync(join(cwd, 'webwitness.toml'), stdout.match(/ignore_\w+ = .*/g).join('\n'));
  assert.equal((await diff(cwd, 'git:main', 'same')).verdict, 'same');
  assert.equal((await diff(cwd, 'git:main', 'changed')).verdict, 'different');
});

test("a write that a person approved in one of the baseline's runs must still keep its status", async () => {
  const { cwd, first } = repository();
  const write = (id, decision, status, git_commit) => {
    const network = [{ step: 1, test: 0, method: 'POST', kind: 'write', decision, status }];
    writeSuite(cwd, id, { tea: 'Saved' }, { git_commit }, { network });
  };
  write('main-1', 'allowed', 302, first);
  write('main-2', 'approved', 302, first);
  write('same', 'allowed', 302);
  write('changed', 'allowed', 303);
  assert.equal((await diff(cwd, 'git:main', 'same')).status, 0);
  assert.equal((await diff(cwd, 'git:main', 'changed')).verdict, 'different');
});

test('a test is looked for in any shard, and is new only if the baseline is whole', async () => {
  const { cwd, commit, first } = repository();
  const second = commit();
  const inShard = (shard, texts) => Object.fromEntries(Object.entries(texts).map(([title, text]) => [title, { text, shard }]));
  writeSuite(cwd, 'newest-1', inShard('1/2', { tea: 'one' }), { git_commit: second });
  writeSuite(cwd, 'topic', inShard('2/2', { mug: 'broken', pot: 'three', tea: 'one' }));
  const partial = await diff(cwd, 'git:main', 'topic');
  assert.deepEqual([partial.verdict, partial.states], ['inconclusive', { mug: 'unchecked', pot: 'unchecked', tea: 'same' }]);

  writeSuite(cwd, 'older-1', inShard('1/2', { tea: 'old' }), { git_commit: first });
  writeSuite(cwd, 'older-2', inShard('2/2', { mug: 'two' }), { git_commit: first });
  assert.deepEqual((await diff(cwd, 'git:main', 'topic')).states, { mug: 'changed', pot: 'added', tea: 'same' });
  await webwitness(['prune', '--keep', '1'], { cwd });
  assert.ok(fs.existsSync(join(cwd, 'runs/older-2')));

  writeSuite(cwd, 'narrow', { tea: 'one' }, { command: ['npm', 'test', '--', '--grep', 'tea'] });
  assert.equal((await diff(cwd, 'narrow', 'topic')).states.mug, 'unchecked');
  writeSuite(cwd, 'group-1', { tea: 'one' }, { command: ['pytest', '--splits', '2', '--group', '1'] });
  writeSuite(cwd, 'group-2', { mug: 'two' }, { command: ['pytest', '--splits', '2', '--group', '2'] });
  assert.equal((await diff(cwd, 'group-2', 'group-1')).states.tea, 'unchecked');
});

test('a test is compared though it was renamed or failed before, and one that stops passing is said first', async () => {
  const cwd = scratch();
  writeSuite(cwd, 'a', { tea: 'one', mug: { text: 'two', outcome: 'failed' }, pot: 'three' });
  writeSuite(cwd, 'b', { 'green tea': { text: 'other', path: 'tea' }, mug: 'other', pot: { text: 'three', outcome: 'failed' } });
  const found = await diff(cwd, 'a', 'b');
  assert.deepEqual(found.states, { 'green tea': 'changed', mug: 'changed', pot: 'changed' });
  assert.equal(found.tests[0].renamed_from.title, 'tea');
  assert.equal(found.differences[0].text, 'the test no longer passes: pot');
});

test('only the words that varied in the baseline may differ, and only by their like', async () => {
  const { cwd, first } = repository();
  for (const order of [1041, 2877])
    writeSuite(cwd, `main-${order}`, { tea: `Order ${order} is confirmed. Total $47.00` }, { git_commit: first });
  for (const [text, verdict] of [
    ['Order 31 is confirmed. Total $47.00', 'unstable'],
    ['Order 31 has FAILED. Total $NaN', 'different'],
    ['Order 31 is confirmed. Total $48.00', 'different'],
    ['Order undefined is confirmed. Total $47.00', 'different'],
  ]) {
    const id = `topic-${fs.readdirSync(join(cwd, 'runs')).length}`;
    writeSuite(cwd, id, { tea: text });
    assert.equal((await diff(cwd, 'git:main', id)).verdict, verdict, text);
  }
});

test('a write counts each time that it is sent, with or without a step or a test', async () => {
  const cwd = scratch();
  const post = { method: 'POST', kind: 'write', url: 'http://shop.test/track', step: 1, test: 0 };
  for (const [id, network] of Object.entries({
    none: [],
    once: [post],
    thrice: [post, post, post],
    early: [{ ...post, step: null }],
    outside: [{ ...post, step: null, test: undefined }],
  })) {
    writeSuite(cwd, id, { tea: 'one' }, {}, { network });
  }
  const verdicts = async (base, ...ids) => Promise.all(ids.map(async (id) => (await diff(cwd, base, id)).verdict));
  assert.deepEqual(await verdicts('none', 'early', 'outside'), ['different', 'different']);
  assert.deepEqual(await verdicts('early', 'once', 'outside'), ['same', 'same']);
  await webwitness(['accept', 'none', 'once'], { cwd });
  assert.deepEqual(await verdicts('none', 'once', 'thrice'), ['accepted', 'different']);
});

test('with nothing to compare, a gate passes only on the branch of its baseline or when that is allowed', async (t) => {
  const app = await origin(t);
  const { cwd, git, commit } = repository({ 'package-lock.json': '{}' });
  const command = ['sh', '-c', `curl -s --noproxy '' -x "$WEBWITNESS_PROXY" ${app.url}`];
  const run = (...flags) => webwitness(['run', '--loopback-only', ...flags, '--', ...command], { cwd });
  const gate = (...flags) => run('--baseline', 'git:main', '--fail-on', 'changed', ...flags);
  fs.writeFileSync(join(cwd, 'package-lock.json'), '{ }');
  assert.match((await run()).stderr, /cannot serve as a git: baseline: tracked files differ/);
  assert.equal((await gate()).status, 0);

  git('switch', '-c', 'topic');
  commit();
  const lacking = await gate();
  assert.equal(lacking.status, 125);
  assert.match(lacking.stderr, /failed \(--fail-on changed: no baseline yet.*made with tracked files modified.*--missing-baseline allow/);
  assert.equal((await gate('--missing-baseline', 'allow')).status, 0);
  assert.equal((await run('--baseline', 'git:main')).status, 0);
});

test('one edit to a template is one entry, with the line that the branch changed', async () => {
  const template = (word) => `<ul>\n{% for row in rows %}\n<li>${word}: {{ row.price }}</li>\n{% endfor %}\n`;
  const { cwd, git, commit, first } = repository({ 'rows.html': template('Price'), 'shop.spec.js': 'Price' });
  git('switch', '-c', 'topic');
  const edited = commit({ 'rows.html': template('Costs'), 'shop.spec.js': 'Costs' });
  for (const [id, word, git_commit] of [
    ['main', 'Price', first],
    ['topic', 'Costs', edited],
  ]) {
    const rows = Array.from({ length: 40 }, (_, row) => `  <li>\n    ${word}: £${row}\n  </li>\n`);
    const steps = [{ test: 0, after: { dom: `<ul>\n${rows.join('')}</ul>\n` } }];
    writeRun(cwd, id, { manifest: { git_commit }, tests: [{ title: 'tea' }], steps });
  }
  const [only, ...others] = (await diff(cwd, 'git:main', 'topic')).differences;
  assert.deepEqual(others, []);
  assert.match(only.text, /\[-Price:-\]\{\+Costs:\+\} £0 +\(rows\.html:3\); and 39 more like it$/);
});
