// The gate on a suite of 50 tests of Django's admin, with two workers and two shards; and finding a baseline among many runs.
//
//   WEBWITNESS=target/release/webwitness node benches/gate.js [suite] [store]
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { env } from '../tests/support/clients.js';
import { repository } from '../tests/support/repository.js';
import { seaweedfs } from '../tests/support/s3.js';
import { record, scratch, webwitness } from '../tests/support/webwitness.js';
import { sha256, writeRun } from '../tests/support/written-run.js';
import { djangoProject, serveDjango } from './support/django.js';
import { against, measure, row, timed } from './support/figures.js';
import { ADMIN } from './support/flows.js';

const UNCHANGED_RUNS = Number(process.env.RUNS ?? 10);
const STORED_RUNS = 10_000;

/** Five tests for each word. */
const suite = (words, more = '') => `import { test as base, expect } from '@playwright/test';
  const test = base.extend({
    session: [async ({ browser }, use) => {
      const page = await browser.newPage();
      await page.goto(process.env.APP);
      await page.getByLabel('Username').fill('${ADMIN.username}');
      await page.getByLabel('Password').fill('${ADMIN.password}');
      await page.getByRole('button', { name: 'Log in' }).click();
      await expect(page.getByText('Site administration')).toBeVisible();
      const state = await page.context().storageState();
      await page.close();
      await use(state);
    }, { scope: 'worker' }],
    storageState: ({ session }, use) => use(session),
  });
  test.afterEach(({}, { title, retry }) => { ${more} });
  for (const word of ${JSON.stringify(words)}) {
    for (const list of ['user', 'group']) test(\`searches each \${list} for \${word}\`, async ({ page }) => {
      await page.goto(\`auth/\${list}/\`);
      await page.locator('#searchbar').fill(word);
      await page.keyboard.press('Enter');
      await expect(page).toHaveURL(/q=/);
    });
    test(\`filters the permissions by \${word}\`, async ({ page }) => {
      await page.goto('auth/group/add/');
      await page.locator('#id_permissions_input').pressSequentially(word);
    });
    test(\`refuses the user \${word} with no password\`, async ({ page }) => {
      await page.goto('auth/user/add/');
      await page.getByLabel('Username').fill(word);
      await page.getByRole('button', { name: 'Save', exact: true }).click();
      await expect(page.locator('.errornote')).toBeVisible();
    });
    test(\`filters the sidebar by \${word}\`, async ({ page }) => {
      await page.goto('');
      await page.getByRole('link', { name: 'Groups' }).click();
      await page.locator('#nav-filter').fill(word);
    });
  }`;

async function gateSuite() {
  const words = ['add', 'change', 'delete', 'view', 'user', 'group', 'log', 'entry', 'type', 'session'];
  const project = djangoProject();
  const { cwd, git, commit } = repository({
    'package.json': '{ "type": "module" }',
    'webwitness.toml': 'allow = ["write(127.0.0.1)"]\n',
    'playwright.config.js':
      'export default { fullyParallel: true, workers: 2, retries: 1, reporter: "dot", use: { baseURL: process.env.APP } };',
    'admin.spec.js': suite(words),
    'static/site.css': '',
    'templates/admin/base_site.html': `{% extends "admin/base_site.html" %}{% block extrastyle %}<link rel="stylesheet" href="/static/site.css">{% endblock %}`,
  });
  const settings = `STATICFILES_DIRS = ['${cwd}/static']\nTEMPLATES[0]['DIRS'] = ['${cwd}/templates']\n`;
  fs.appendFileSync(join(project, 'shop/settings.py'), settings);
  async function shards(name, flags = ['--baseline', 'git:main', '--fail-on', 'changed']) {
    const runs = [];
    for (const shard of [1, 2]) {
      const app = await serveDjango(project);
      const options = { cwd, id: `${name}-${shard}`, env: { ...env, APP: app.url }, timeout: 900_000 };
      runs.push(await record(flags, ['playwright', 'test', `--shard=${shard}/2`], options).finally(app.close));
    }
    return runs;
  }
  const passes = (runs) => runs.every(({ status, stderr }) => status === 0 || console.error(stderr));
  const fails = (runs) =>
    runs.every(({ status, stderr }) => (status === 3 && /changed: .*› refuses the user/.test(stderr)) || console.error(stderr));
  const check = (what, isRight) => row(what, isRight ? 'yes' : 'no', against('yes', isRight));

  assert.ok(passes(await shards('main', [])));
  git('switch', '-c', 'topic');
  commit();
  let passed = 0;
  for (let round = 0; round < UNCHANGED_RUNS; round++) passed += Number(passes(await shards(`unchanged-${round}`)));
  row('runs of an unchanged branch that pass', `${passed} of ${UNCHANGED_RUNS}`, against('all', passed === UNCHANGED_RUNS));
  commit({ 'admin.spec.js': suite([...words.toReversed(), 'new'], "expect(title.endsWith('by log') && !retry).toBe(false);") });
  check('new tests, a new order and flaky retries pass', passes(await shards('reordered')));
  commit({ 'admin.spec.js': suite(words), 'static/site.css': 'p.errornote { border-width: 3px }\n' });
  const faulty = await shards('fault');
  check("a one-line CSS fault fails under its tests' names", fails(faulty));
  for (const { stderr } of faulty) await webwitness(/webwitness (accept .*)/.exec(stderr)[1].split(' '), { cwd });
  commit();
  check('accepting it passes', passes(await shards('accepted')));
  commit({ 'static/site.css': 'p.errornote { border-width: 3px; width: 500px }\n' });
  check('a further change to that element fails', fails(await shards('further')));
}

/** The other runs are marks and empty archives, so reading any of them would fail. */
async function findInStore() {
  const endings = [];
  const s3 = await seaweedfs({ after: (end) => endings.push(end) });
  const { cwd, first } = repository();
  const [source, folder] = [scratch(), scratch()];
  for (const id of ['shard-1', 'shard-2']) writeRun(source, id, { manifest: { git_commit: first }, steps: [{}] });
  writeRun(cwd, 'topic', { steps: [{}] });
  const others = Array.from({ length: STORED_RUNS - 2 }, (_, n) => [
    `${n}.tar.zst`,
    `commits/${sha256(`${n >> 1}`).slice(0, 40)}-${n}`,
  ]).flat();
  fs.mkdirSync(join(folder, 'commits'));
  for (const name of others) fs.writeFileSync(join(folder, name), '');
  const upload = async () => {
    for (let name; (name = others.pop());) assert.ok((await fetch(`${s3.FILER_URL}/buckets/runs/${name}`, { method: 'PUT', body: '' })).ok);
  };
  await Promise.all(Array.from({ length: 8 }, upload));
  for (const [kind, store] of Object.entries({ 'a folder': folder, 'a bucket': 's3://runs' })) {
    await webwitness(['push', '--all', '--store', store], { cwd: source, env: s3 });
    const { seconds } = await timed(async () => {
      const { stdout, stderr } = await webwitness(['diff', 'git:main', 'topic', '--store', store], { cwd, env: s3 });
      assert.match(stdout, /2 runs of commit/, stderr);
    });
    row(
      `finding a baseline among ${STORED_RUNS.toLocaleString('en')} runs in ${kind}`,
      `${seconds.toFixed(2)} s`,
      against('under 10 s', seconds < 10),
    );
  }
  await Promise.all(endings.map((end) => end()));
}

await measure(['measure', 'result', 'target'], { suite: gateSuite, store: findInStore });
