// Each diagnostic, on a page with a known cause and on a healthy one.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { html, server } from '../support/mcp.js';
import { origin, serve } from '../support/origin.js';
import { launchBrowser, openPage } from '../support/reviewer.js';
import { ROOT, webwitness } from '../support/webwitness.js';

const fixture = (name) => readFileSync(join(ROOT, 'fixtures/layout', name), 'utf8');
const site = (t) =>
  origin(t, {
    '/broken': fixture('broken.html'),
    '/broken.css': serve('text/css', fixture('broken.css')),
    '/healthy': fixture('healthy.html'),
    '/slow': (_, response) => setTimeout(() => response.writeHead(200, { 'content-type': 'text/html' }).end(html('<p>Late</p>')), 900),
  });

const CAUSES = [
  ['diagnose_layout', '#in-shut', /error \(hidden\).*\n {2}cause: display: none on div#shut\.shut, from \.shut \(\/broken\.css:3\)/],
  ['diagnose_layout', '#faded', /error \(hidden\).*transparent.*\n.*opacity: 0 on div#fader/],
  ['diagnose_layout', '#flat', /zero size.*\n.*height: 0 on/],
  ['diagnose_layout', '#away', /error \(off-screen\).*-9999px.*\n.*left: -9999px on/],
  ['diagnose_layout', '#wide', /\(clipped\): div#frame .* 300px on the right\n.*overflow: hidden.*width: 500px/],
  ['diagnose_layout', '#label', /\(overflow\): its content is \d+px wide in 80px.*\n.*white-space: nowrap/],
  ['diagnose_layout', '#buy', /error \(covered\): div#veil lies over it.*takes its clicks\n.*z-index: 5/],
  ['diagnose_layout', '#misted', /error \(covered\): div#mist lies over it at 9 of 9 points tested\n/],
  ['diagnose_layout', '#themed', /1 problem\nerror \(unresolved variable\): color: var\(--brnad\).*\n.*--brnad is not defined/],
  ['diagnose_layout', '#heir', /font-size: var\(--size\), which it would inherit from div, is thrown away/],
  ['diagnose_layout', '#blank', /error \(hidden\): its text is #ffffff on #ffffff\n.*color: white/],
  ['diagnose_layout', '#lost', /error \(broken image\)/],
  ['diagnose_layout', '#pinned', /position: fixed follows div#card.*\n.*transform: /],
  [
    'get_computed_layout',
    '#price',
    /padding: 4px 4px 4px 12px[^]*\n {2}width: 120px, set by width: 120px in #price \(\/broken\.css:\d+\); it overrides width: 50px in \.price/,
  ],
  [
    'get_computed_layout',
    '#price',
    /color: rgb\(0, 128, 0\), set by color: green !important in \.price in @layer base .*overrides color: blue !important/,
  ],
  [
    'inspect_stacking',
    '#menu',
    /z-index: 9999 on div#menu counts only inside the stacking context of div#outer[^]*\n {2}div#card: transform: .*\n {2}div#outer: opacity: 0\.99.*\n {2}html: the root/,
  ],
  ['inspect_stacking', '#price', /z-index does nothing/],
  ['check_accessibility', '#grey', /error \(contrast\): 4\.48:1 in p#grey \(#777777 on #ffffff\)/],
  ['check_accessibility', '#tinted', /contrast: 3\.98:1, #ffffff on #808080/],
  ['check_accessibility', '#on-picture', /error \(contrast\): 1\.66:1 .*#333333 on #000000/],
  ['check_accessibility', '#tiny', /no accessible name[^]*12×12 is smaller than the 24×24[^]*pointer-events: none on[^]*role: button/],
  [
    'inspect_responsive',
    '#banner',
    /2 problems\nwarning \(overflow\): at 320px.*\n.*width: 600px[^]*at 375px[^]*at 768px: 600×20.*@media \(min-width: 700px\)/,
  ],
  ['debug_flexgrid', '#row', /error \(overflow\).*200px by 100px on the right\n.*flex-shrink: 0 on[^]*items \(3\)/],
  ['debug_flexgrid', '#icon', /span#icon asks for a width of 100px and is shrunk to 50px/],
  ['debug_flexgrid', '#grid', /error \(overflow\).*\n.*min-width: auto keeps div#long[^]*grid-template-columns: [\d.]+px [\d.]+px/],
  ['debug_flexgrid', '#areas', /unknown area.*\n.*"mian"/],
  ['debug_flexgrid', '#plain', /no flex or grid container.*display: block.*\n.*justify-content: center/],
];

test('each diagnostic names the cause, finds nothing on a healthy page, and leaves the page as it was', async (t) => {
  const [app, mcp] = await Promise.all([site(t), server(t)]);
  await mcp.open(`${app.url}/broken`);
  for (const [tool, selector, cause] of CAUSES) {
    await t.test(`${tool} ${selector}`, async () => assert.match(await mcp.call(tool, { selector }), cause));
  }
  const [opened, ...steps] = mcp.steps();
  assert.deepEqual(
    steps.map(({ label }) => label),
    CAUSES.map(([tool, selector]) => `${tool} ${selector}`),
  );
  for (const [index, { answer, after }] of steps.entries()) {
    assert.match(answer, CAUSES[index][2]);
    assert.equal(after.dom, opened.after.dom);
  }
  assert.deepEqual(
    app.received.map(({ path }) => path),
    ['/broken', '/broken.css'],
  );

  await mcp.open(`${app.url}/healthy`);
  for (const tool of new Set(CAUSES.map(([tool]) => tool))) {
    for (const selector of ['#save', '#cards']) assert.match(await mcp.call(tool, { selector }), /^.*\n.*: no problems found\n/);
  }
  assert.match(await mcp.call('check_accessibility', { selector: '#save' }), /role: button\nname: "Save"\ncontrast: 21\.00:1/);
  assert.doesNotMatch(await mcp.call('get_page_performance'), /slow server|layout shift\)|heavy page/);

  const [whole, outlined, element] = [
    await mcp.picture('capture_viewport'),
    await mcp.picture('highlight_element', { selector: '#save' }),
    await mcp.picture('screenshot_element', { selector: '#save' }),
  ];
  assert.ok(whole.text.includes(`viewport: ${whole.size.join('×')}`));
  assert.deepEqual([outlined.size, element.size], [whole.size, [120, 48]]);
  assert.notDeepEqual(outlined.png, whole.png);
  assert.deepEqual((await mcp.picture('capture_viewport')).png, whole.png);
  assert.match(await mcp.fail('screenshot_element', { selector: '[hidden]' }), /not visible/);
  await mcp.open(`${app.url}/slow`);
  assert.match(await mcp.call('get_page_performance'), /warning \(slow server\): the first byte took \d{3,} ms/);

  await mcp.call('start_new_run');
  await webwitness(['report', 'run', '-o', 'report.html'], { cwd: mcp.cwd });
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const { step } = steps.find(({ label }) => label === 'diagnose_layout #buy');
  const report = await openPage(browser, `${pathToFileURL(join(mcp.cwd, 'report.html'))}#step-${step}`);
  await report.getByText('div#veil lies over it').waitFor();
});

test('inspect gives a person the same answers, and its status says whether there are problems', async (t) => {
  const app = await site(t);
  const inspect = (...args) => webwitness(['inspect', '--loopback-only', ...args]);
  const [broken, healthy] = await Promise.all([inspect(`${app.url}/broken`, '#buy'), inspect(`${app.url}/healthy`, '#save', '--json')]);
  assert.deepEqual([broken.status, healthy.status], [1, 0]);
  assert.match(broken.stdout, /div#veil lies over it/);
  assert.deepEqual(
    JSON.parse(healthy.stdout).map(({ findings }) => findings),
    [[], [], [], [], [], []],
  );
  const blocked = await inspect('--production', app.host, `${app.url}/secret`, 'body');
  assert.deepEqual([blocked.status, blocked.stdout, app.saw('GET', '/secret')], [2, '', false]);
  assert.match(blocked.stderr, /error: cannot open .*production/);
});
