// HAR, JUnit and Markdown, judged by the tools that read them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import validate from 'har-validator';
import { marked } from 'marked';
import { origin, serve } from '../support/origin.js';
import { launchBrowser } from '../support/reviewer.js';
import { playwright, record, scratch, webwitness } from '../support/webwitness.js';
import { png, writeRun } from '../support/written-run.js';

let browser;
before(async () => {
  browser = await launchBrowser();
});
after(() => browser.close());

const MARKUP = '`` ` <img src=x> [a](http://a.test) @all ]]></failure> &amp; \x1b[31m\0\uffff\n# heading';

function awkwardRun() {
  const cwd = scratch();
  const request = { step: 2, method: 'POST', url: `http://shop.test/${MARKUP}`, kind: 'write', decision: 'blocked', reason: MARKUP };
  writeRun(cwd, 'one', {
    manifest: { status: 'failed', failure: MARKUP, command: [MARKUP], warnings: [MARKUP] },
    steps: [{ label: 'open the shop' }, { label: MARKUP }],
    network: [
      { ...request, status: 403 },
      { method: 'CONNECT', url: 'pay.test:443', status: null },
      { url: 'http://beacon.test/', decision: 'dropped' },
    ],
    guard: [request],
    console: [{ step: 1, level: 'error', text: MARKUP }],
  });
  return cwd;
}

test("a recorded run's HAR is valid, and Playwright serves the app from it", async (t) => {
  const site = await origin(t, {
    '/old': serve('text/plain', '', { location: '/' }, 302),
    '/': '<meta charset=utf-8><img src="/dot.png"><script src="/app.js"></script>',
    '/dot.png': serve('image/png', png(7, 3)),
    '/app.js': serve(
      'text/javascript',
      gzipSync(
        `fetch('/api', { method: 'POST', body: '{"q": 1}' }).then((reply) => reply.json()).then(({ name }) => { document.title = name; })`,
      ),
      { 'content-encoding': 'gzip' },
    ),
    '/api': serve('application/json', '{"name":"Crème"}'),
  });
  const visit = async ({ page, url }) => {
    await page.goto(`${url}/old`);
    await page.waitForFunction(() => document.title === 'Crème' && document.images[0].naturalWidth === 7);
  };
  const { cwd, status, stderr } = await record(['--allow', `POST(${site.host}/api)`], playwright(visit, { url: site.url }));
  assert.equal(status, 0, stderr);
  await webwitness(['export', 'har', 'run', '-o', 'run.har'], { cwd });
  await validate.har(JSON.parse(fs.readFileSync(join(cwd, 'run.har'))));

  const page = await browser.newPage();
  const seen = site.received.length;
  await page.routeFromHAR(join(cwd, 'run.har'));
  await visit({ page, url: site.url });
  assert.deepEqual(
    site.received.slice(seen).filter(({ path }) => path !== '/favicon.ico'),
    [],
  );
});

test('a HAR gives a revalidated or cached answer its body, for a browser with an empty cache', async () => {
  const cwd = scratch();
  writeRun(cwd, 'one', { network: [{ type: 'text/css', response: 'p {}' }, { status: 304, response_headers: [] }, { source: 'cache' }] });
  const { entries } = JSON.parse((await webwitness(['export', 'har'], { cwd })).stdout).log;
  assert.deepEqual(
    entries.map(({ response }) => [response.status, response.content.mimeType, response.content.text]),
    Array(3).fill([200, 'text/css', 'p {}']),
  );
});

test('a HAR stays valid with refused and unanswered requests', async () => {
  const har = await validate.har(JSON.parse((await webwitness(['export', 'har'], { cwd: awkwardRun() })).stdout));
  assert.deepEqual(
    har.log.entries.map(({ response }) => response.status),
    [403, 0],
  );
});

test('JUnit is well-formed whatever the text, and fails the step that was blocked', async () => {
  const { stdout } = await webwitness(['export', 'junit'], { cwd: awkwardRun() });
  const page = await browser.newPage();
  const { cases, errors, failures } = await page.evaluate((xml) => {
    const tree = new DOMParser().parseFromString(xml, 'text/xml');
    const cases = [...tree.querySelectorAll('testcase')].map((item) => [
      item.getAttribute('name'),
      item.querySelector('failure')?.getAttribute('type') ?? null,
    ]);
    return { cases, errors: tree.querySelector('parsererror')?.textContent, failures: tree.documentElement.getAttribute('failures') };
  }, stdout);
  assert.equal(errors, undefined);
  assert.deepEqual([failures, ...cases.map(([, failure]) => failure)], ['2', 'failed', null, 'blocked']);
  assert.match(cases[2][0], /<img src=x>.*]]><\/failure> &amp;/);
});

test('Markdown keeps text as text, and is appended to the step summary', async () => {
  const cwd = awkwardRun();
  fs.writeFileSync(join(cwd, 'summary.md'), 'earlier');
  const { stdout } = await webwitness(['export', 'markdown'], { cwd, env: { GITHUB_STEP_SUMMARY: 'summary.md' } });
  assert.equal(fs.readFileSync(join(cwd, 'summary.md'), 'utf8'), `earlier\n${stdout}`);
  const html = marked.parse(stdout);
  assert.match(html, /<h2>❌ Failed.*<h3>Blocked \(1\).*<code>[^<]*&lt;img src=x&gt;/s);
  assert.doesNotMatch(html.replace(/<code>[^<]*<\/code>/g, ''), /img|a\.test|@all|heading/);
});
