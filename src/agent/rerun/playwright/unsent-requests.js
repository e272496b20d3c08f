/**
 * Keeps from the servers the requests that the recorded run did not send, and answers them as they were answered then.
 * @param {import('@playwright/test').BrowserContext} context
 * @param {{ method: string, address: RegExp, url?: string, sent?: string, answer?: object, abort?: string }[]} recorded
 *   The requests of the recorded run. An entry with an `answer` or an `abort` was not sent.
 */
async function blockUnsentRequests(context, recorded) {
  const used = new Set();
  const isUnsent = (/** @type {(typeof recorded)[0]} */ entry) => Boolean(entry.answer || entry.abort);
  const atAddress = (/** @type {URL} */ url) => recorded.filter((entry) => entry.address.test(url.origin + url.pathname));
  const wasOpened = (/** @type {URL} */ url) => atAddress(url).some((entry) => !isUnsent(entry));

  await blockRedirectsToProduction(context);
  await context.routeWebSocket(
    (url) => isProduction(url) || (refusesNewWrites && !wasOpened(url)),
    (socket) => socket.close(),
  );
  await context.route('**/*', (route) => {
    const request = route.request();
    const method = request.method();
    const url = new URL(request.url());
    const alike = atAddress(url).filter((entry) => entry.method === method);
    const identical = alike.filter((entry) => entry.url === url.href && (entry.sent ?? '') === (request.postData() ?? ''));
    const candidates = identical.length ? identical : alike.filter(isUnsent);
    // Each entry is used once, in order. After that, the last unsent one is repeated.
    const match = candidates.find((entry) => !used.has(entry)) ?? candidates.findLast(isUnsent);
    used.add(match);
    if (match?.abort) return route.abort(match.abort);
    if (match?.answer) return route.fulfill(match.answer);

    const isNewWrite = !alike.length && !['GET', 'HEAD', 'OPTIONS'].includes(method);
    if (isProduction(url) || (isNewWrite && refusesNewWrites)) return route.fulfill({ status: 403 });
    return route.fallback();
  });
}

/**
 * A Playwright route does not see where a redirect leads. Chromium's own protocol does, so this works only in Chromium.
 * @param {import('@playwright/test').BrowserContext} context
 */
async function blockRedirectsToProduction(context) {
  const browser = context.browser();
  if (!production.length || browser?.browserType().name() !== 'chromium') return;
  const session = await browser.newBrowserCDPSession();
  const ignore = () => {};
  session.on('Fetch.requestPaused', ({ requestId, request }) =>
    isProduction(new URL(request.url))
      ? session.send('Fetch.failRequest', { requestId, errorReason: 'BlockedByClient' }).catch(ignore)
      : session.send('Fetch.continueRequest', { requestId }).catch(ignore),
  );
  context.once('close', () => session.detach().catch(ignore));
  await session.send('Fetch.enable');
}

/** @param {URL} url */
function isProduction(url) {
  const place = `${url.hostname}:${url.port || (['https:', 'wss:'].includes(url.protocol) ? 443 : 80)}`;
  return production.some(({ hosts, except }) => hosts.test(place) && !except.some((exception) => exception.test(place)));
}
