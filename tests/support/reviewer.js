// Launches browsers without webwitness, to open reports and to see how a script behaves when it is not recorded.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import axe from 'axe-core';
import { chromium, firefox } from 'playwright-core';
import { scratch } from './webwitness.js';

const FIREFOX_ON_MACOS = '/Applications/Firefox.app/Contents/MacOS/firefox';
const NAMES = ['chromium', 'chromium-browser', 'google-chrome-stable', 'google-chrome'];
const ON_MACOS = ['/Applications/Chromium.app/Contents/MacOS/Chromium', '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'];

const onPath = (names) => execFileSync('sh', ['-c', names.map((name) => `command -v ${name}`).join(' || ')], { encoding: 'utf8' }).trim();

export const browserPath = () => ON_MACOS.find(existsSync) ?? onPath(NAMES);

/** Playwright's launch options for the installed browser, which is set to resolve only loopback hosts. */
export const unguarded = () => ({
  executablePath: browserPath(),
  args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'],
});

export const launchBrowser = () => chromium.launch(unguarded());

/** Launches the installed Firefox with DNS off. It cannot emulate a colour scheme, so it is always in dark mode. */
export async function launchFirefox() {
  const browser = await firefox.launch({
    channel: 'moz-firefox',
    executablePath: existsSync(FIREFOX_ON_MACOS) ? FIREFOX_ON_MACOS : onPath(['firefox-esr', 'firefox']),
    firefoxUserPrefs: { 'network.dns.disabled': true, 'layout.css.prefers-color-scheme.content-override': 0 },
  });
  // Playwright requests that emulation for every new context and has no option to skip it, so the command is stubbed.
  const session = browser._connection.toImpl(browser)._browserSession;
  const send = session.send.bind(session);
  session.send = async (method, params) => method === 'emulation.setMediaFeaturesOverride' || send(method, params);
  return browser;
}

/** Returns the accessibility violations that axe-core finds in the page's current state. */
export async function accessibilityFaults(page) {
  await page.evaluate(`window.axe || void (() => { ${axe.source} })()`);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 150)} ${failureSummary}`));
}

/** Presses Tab until `target` has the focus. */
export async function tabTo(page, target) {
  for (let presses = 0; presses < 80; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press('Tab');
  }
  throw new Error(`the Tab key does not reach ${target}`);
}

/** Opens `url`. `page.troubles` collects errors, dialogs, CSP violations and requests for anything outside `url`. */
export async function openPage(browser, url, options) {
  const page = await browser.newPage(options);
  page.troubles = [];
  page.on('pageerror', (error) => page.troubles.push(error.stack));
  page.on('console', (message) => message.type() === 'error' && page.troubles.push(message.text()));
  page.on('dialog', (dialog) => page.troubles.push(dialog.message()) && dialog.dismiss());
  page.on(
    'request',
    (request) => request.url().startsWith(url.split('#')[0]) || request.url().startsWith('data:') || page.troubles.push(request.url()),
  );
  await page.goto(url);
  return page;
}

/**
 * Calls `drive` as `playwright()` in webwitness.js does, but without webwitness. The result is passed through JSON, so
 * that the two can be compared.
 */
export async function bare(drive, values) {
  // Browsers that share a home folder share its certificate database, and can wait for each other's locks on it.
  const browser = await chromium.launch({ ...unguarded(), env: { ...process.env, HOME: scratch() } });
  try {
    const context = await browser.newContext();
    return JSON.parse(JSON.stringify(await drive({ browser, context, page: await context.newPage(), sleep, ...values })));
  } finally {
    await browser.close();
  }
}
