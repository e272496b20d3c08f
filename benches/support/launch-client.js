// Launches a browser, opens a blank tab and closes: the least that any wrapped script does.
import { chromium } from 'playwright-core';

const wrapped = process.env.WEBWITNESS_BROWSER;
const [installed, ...flags] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: wrapped ?? installed, args: ['--disable-gpu', ...(wrapped ? [] : flags)] });
await browser.newPage();
await browser.close();
