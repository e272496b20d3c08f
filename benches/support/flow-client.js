// The command behind `flow()` in flow.js.
import { chromium } from 'playwright-core';
import { cpuSeconds } from './figures.js';
import { FLOWS } from './flows.js';

const { name, url, installed, flags, trace, snapshots } = JSON.parse(process.argv[2]);
const wrapped = process.env.WEBWITNESS_BROWSER;
const browser = await chromium.launch({ executablePath: wrapped ?? installed, args: ['--disable-gpu', ...(wrapped ? [] : flags)] });
const page = await browser.newPage();
if (trace) await page.context().tracing.start({ screenshots: true, snapshots });

const cpuAtStart = cpuSeconds();
const began = performance.now();
await FLOWS[name].drive(page, url);
if (trace) await page.context().tracing.stop({ path: trace });
await page.context().close();
console.log(JSON.stringify({ seconds: (performance.now() - began) / 1000, cpuAtStart }));
await browser.close();
