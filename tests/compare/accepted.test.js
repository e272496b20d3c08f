// Accepted changes are stored data: their keys must never change, and the files of earlier releases must still apply.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { scratch, webwitness } from '../support/webwitness.js';
import { sha256 } from '../support/written-run.js';
import { CASES, writeCase } from './accepted/cases.js';

/** A folder with the runs of a case, and functions that run `diff` and `accept` there. */
function project(name) {
  const cwd = scratch();
  writeCase(cwd, name);
  const json = async (...args) => JSON.parse((await webwitness([...args, '--json'], { cwd })).stdout);
  return {
    cwd,
    folder: join(cwd, 'webwitness.accepted'),
    diff: (run) => json('diff', 'baseline', run),
    accept: (...flags) => json('accept', ...flags, 'baseline', 'accepted'),
  };
}

/** The accepted files cover the case's change and no further one, and none of them is pruned. */
async function assertCoversOnlyItsChange({ diff, accept }) {
  assert.equal((await diff('accepted')).verdict, 'accepted');
  assert.equal((await diff('further')).verdict, 'different');
  assert.deepEqual((await accept('--prune')).removed, []);
}

/** The digest of a list of fields, as docs/diff.md specifies it. An absent field is `null`. */
function digestOf(...fields) {
  const encoded = fields.map((field) => (field === null ? '-,' : `${Buffer.byteLength(`${field}`)}:${field},`));
  return sha256(encoded.join(''));
}

for (const name of Object.keys(CASES)) {
  test(`the files that release 0.1.0 wrote still apply: ${name}`, async () => {
    const shop = project(name);
    fs.cpSync(join(import.meta.dirname, 'accepted/0.1.0', name), shop.folder, { recursive: true });
    await assertCoversOnlyItsChange(shop);
    assert.deepEqual((await shop.accept()).added, []);
  });

  test(`a file is matched by its keys, whatever its words: ${name}`, async () => {
    const shop = project(name);
    for (const path of (await shop.accept()).added) {
      const [keys] = fs.readFileSync(join(shop.cwd, path), 'utf8').match(/^keys = [^]*/m);
      fs.writeFileSync(join(shop.cwd, path), `kind = "reworded"\nplaces = []\n${keys}`);
    }
    await assertCoversOnlyItsChange(shop);
  });
}

test('a key is the digest of the fields that the manual specifies', async () => {
  const keyOf = async (name) => (await project(name).diff('accepted')).differences[0].sightings[0].key;
  const specified = (...fields) => digestOf('webwitness finding 1', ...fields);
  assert.equal(
    await keyOf('text'),
    specified('text', null, 'Order * costs £3', 'Order * costs £4', '/', 'element', 1, 'p', '.total', null, 0),
  );
  assert.equal(
    await keyOf('size'),
    specified('size', 'box', 'width', '100px', '110px', '/', 'boxes', 1, 1, 'p', '#name', null, null, 0, 'growth', 10, 0),
  );
  const sent = digestOf('', 3, 0, '$', 2, 1, '', '{}', '.id', 0, 1, '', '"*"', '.n', 0, 1, '', '1');
  assert.equal(
    await keyOf('new-write'),
    specified('request', null, null, null, 'allowed', 200, null, '', 'request', 'POST shop.test/order', 0, 'content', sent),
  );
});

test('each change has the id that it has always had', async () => {
  const ids = {};
  for (const name of Object.keys(CASES)) {
    const { differences } = await project(name).diff('accepted');
    ids[name] = differences.map(({ id }) => id).join(' ');
    for (const { id, sightings } of differences) assert.equal(id, sightings[0].key.slice(0, 12));
  }
  assert.deepEqual(ids, JSON.parse(fs.readFileSync(join(import.meta.dirname, 'accepted/ids.json'), 'utf8')));
});

test('a comparison that a run stored without keys can still be accepted', async () => {
  const shop = project('added-and-drawn');
  const { verdict, differences } = await shop.diff('accepted');
  for (const difference of differences) {
    delete difference.id;
    for (const sighting of difference.sightings) delete sighting.key;
  }
  const check = { a: 'git:main', verdict, headline: '1 step changed', fails: true, warnings: [], gaps: [], differences };
  fs.writeFileSync(join(shop.cwd, 'runs/accepted/baseline.json'), JSON.stringify(check));
  const { status, stderr } = await webwitness(['accept', 'git:main', 'accepted'], { cwd: shop.cwd });
  assert.equal(status, 0, stderr);
  await assertCoversOnlyItsChange(shop);
});
