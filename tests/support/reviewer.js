// A browser that nothing guards, for looking at reports and for learning how a script goes alone.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome-stable', 'google-chrome'];
const ON_MACOS = ['/Applications/Chromium.app/Contents/MacOS/Chromium', '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'];

export const browserPath = () =>
  ON_MACOS.find(existsSync) ??
  execFileSync('sh', ['-c', NAMES.map((name) => `command -v ${name}`).join(' || ')], { encoding: 'utf8' }).trim();

/** Playwright's launch options for the installed browser, fenced to loopback. */
export const unguarded = () => ({
  executablePath: browserPath(),
  args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'],
});

export const launchBrowser = () => chromium.launch(unguarded());

/** Opens `url`. `page.troubles` gathers errors, dialogs, policy violations and requests for anything outside `url`. */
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

/** Gives `drive` what `playwright()` does, in a browser that nothing watches. Its result comes back as JSON would. */
export async function bare(drive, values) {
  const browser = await launchBrowser();
  try {
    const context = await browser.newContext();
    return JSON.parse(JSON.stringify(await drive({ browser, context, page: await context.newPage(), sleep, ...values })));
  } finally {
    await browser.close();
  }
}
