import assert from 'node:assert/strict';
import { join } from 'node:path';
import test from 'node:test';
import { origin, serve } from '../support/origin.js';
import { unguarded } from '../support/reviewer.js';
import { ROOT, launch, record, scratch } from '../support/webwitness.js';

const ROUTES = {
  '/': `<meta name="viewport" content="width=device-width"><title>Shop</title>
    <button onclick="fetch('/stock').then((answer) => answer.json()).then(({ left }) => { shown.value = left + ' left'; })">Stock</button>
    <output id="shown"></output> <a href="/help" target="_blank">Help</a> <a href="/invoice.csv" download>Invoice</a>`,
  '/help': '<h1>How to order</h1>',
  '/stock': serve('application/json', '{"left":3}'),
  '/invoice.csv': serve('text/csv', 'tea,4'),
};

const results = ({ stdout }) =>
  JSON.parse(stdout)
    .suites[0].specs.flatMap(({ title, tests }) =>
      tests.map(({ projectName, results: [{ status }] }) => `${status}: ${title} (${projectName})`),
    )
    .sort();

test('a `playwright test` suite with two workers gives the same results wrapped as alone', async (t) => {
  const app = await origin(t, ROUTES);
  const command = [join(ROOT, 'node_modules/@playwright/test/cli.js'), 'test', '--reporter=json', '-c', join(ROOT, 'fixtures/suite')];
  const env = { APP: app.url, OUTPUT: scratch() };
  const alone = await launch(process.execPath, command, { env: { ...env, LAUNCH_OPTIONS: JSON.stringify(unguarded()) } }).ended;
  assert.deepEqual(
    results(alone).map((line) => line.split(':')[0]),
    ['failed', ...Array(5).fill('passed')],
    alone.stdout,
  );

  const run = await record([], [process.execPath, ...command], { env });
  assert.deepEqual(results(run), results(alone), run.stdout);
  assert.equal(run.status, alone.status);
  assert.doesNotMatch(run.stderr.split('\n').slice(1).join('\n'), /--clock|freeze/);

  const steps = run.steps();
  assert.deepEqual(
    steps.filter(({ gap }) => gap),
    [],
  );
  assert.equal(new Set(steps.map(({ tab }) => tab)).size, 7);
  assert.equal(steps.find(({ action }) => action === 'popup').label, `popup opens ${app.url}/help`);
  assert.deepEqual(
    steps
      .filter(({ label }) => label === 'click button "Stock"')
      .map(({ viewport }) => viewport.width)
      .sort(),
    [1280, 1280, 412],
  );
  assert.equal(run.console().find(({ kind }) => kind === 'download').download.name, 'invoice.csv');
  assert.deepEqual(
    run
      .network()
      .filter(({ url }) => url.endsWith('/stock'))
      .map(({ source }) => source)
      .sort(),
    ['client', 'network', 'network'],
  );
});
