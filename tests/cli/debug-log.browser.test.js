// WEBWITNESS_LOG=debug tells what we are doing, and gives no secret away.
import assert from 'node:assert/strict';
import test from 'node:test';
import { origin } from '../support/origin.js';
import { playwright, record, sleep, webwitness } from '../support/webwitness.js';

const PAGE = `<input type="password"><button onclick="
  fetch('/slow?access_token=tok-5f3a9c1e77d2');
  fetch('/save/' + document.querySelector('input').value, { method: 'POST' })">Save</button>`;

async function saved(t, env) {
  const app = await origin(t, { '/': PAGE, '/slow': (_, response) => sleep(200).then(() => response.end()) });
  const drive = async ({ page, url }) => {
    await page.goto(url);
    await page.fill('input', 'hunter2-horse-staple');
    await page.click('button');
  };
  return record([], playwright(drive, { url: app.url }), { env });
}

test('the log has launches, attachments, decisions, delays and waits, redacted and on stderr alone', async (t) => {
  const { stderr, stdout } = await saved(t, { WEBWITNESS_LOG: 'debug' });
  for (const line of [
    /launched a browser pid=\d+/,
    /a client has attached/,
    /attached to a target kind=page/,
    /allowed GET \S+\/slow\?access_token=REDACTED/,
    /blocked POST \S+\/save\/REDACTED_\d+ why=a write/,
    /delaying the client/,
    /released the client .*waited=/,
    /a capture waits for GET \S+\/slow/,
  ]) {
    assert.match(stderr, line);
  }
  assert.doesNotMatch(stderr, /hunter2|tok-5f3a/);
  assert.doesNotMatch(stdout, /webwitness/);
});

test('there is no log unless it is asked for, and a level that does not exist is named', async (t) => {
  assert.doesNotMatch((await saved(t, { WEBWITNESS_LOG: '' })).stderr, /launched a browser|attached/);
  const listed = await webwitness(['list'], { env: { WEBWITNESS_LOG: 'verbose' } });
  assert.match(listed.stderr, /WEBWITNESS_LOG=verbose is not a level.*set it to debug/);
});
