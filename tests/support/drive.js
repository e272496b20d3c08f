// The script that `playwright()` in webwitness.js runs under `webwitness run`. It connects to the run's browser, calls
// `drive` from the module named by its argument, and prints the result as JSON.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';

const { drive, values } = await import(process.argv[2]);
const browser = await chromium.connectOverCDP(process.env.WEBWITNESS_CDP_URL);
const [context] = browser.contexts();
const page = context.pages()[0] ?? (await context.newPage());
const mark = (label) => promisify(execFile)(process.env.WEBWITNESS, ['mark', label]);
const result = await drive({ browser, context, page, mark, sleep, ...values });
await browser.close();
console.log(JSON.stringify(result ?? null));
