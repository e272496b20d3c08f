// A pull request's gate, on a real suite in a real repository.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'node:test';
import { env } from '../support/clients.js';
import { STYLE, gitIn, shopRepository, suite } from '../support/repository.js';
import { launchBrowser, openPage } from '../support/reviewer.js';
import { WEBWITNESS, launch, record, scratch, webwitness } from '../support/webwitness.js';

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
  await page.getByRole('button', { name: /color: black → #ff0000/ }).click();
  await page.getByRole('button', { name: 'shop.spec.js › tea' }).click();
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

  for (const [id, style] of [
    ['blue', STYLE.replace('black', 'blue')],
    ['wider', STYLE.replace('black', 'red').replace('80', '120')],
  ]) {
    commit({ 'shop.css': style });
    assert.equal((await gate(id, '--grep=tea')).status, 3, id);
  }
});
