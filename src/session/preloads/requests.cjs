// Labels two kinds of HTTP request that the run cannot identify from the TCP connection alone: those that Playwright
// sends on a browser's behalf (`page.request`), and HTTPS requests that open a session on a remote browser.
const http = require('node:http');
const https = require('node:https');
const { PURPOSE, errorFor } = require('./connections.cjs');
const playwright = require('./playwright.cjs');

wrapRequest(http);
wrapRequest(https);

/**
 * Wraps `request` so that each of the two kinds uses an `http.Agent` that tags its connections with their purpose.
 * @param {typeof http | typeof https} module
 */
function wrapRequest(module) {
  // Each purpose has its own agent, so that a pooled connection is never reused for another purpose.
  const clientAgent = new module.Agent(/** @type {http.AgentOptions} */ ({ keepAlive: true, [PURPOSE]: 'client' }));
  const remoteControlAgent = new module.Agent(/** @type {http.AgentOptions} */ ({ [PURPOSE]: 'remote-control' }));

  /**
   * @param {any} original
   * @param {unknown} self
   * @param {any[]} values the options may come first, or after a URL
   */
  function sendRequest(original, self, values) {
    const optionsIndex = values.findIndex((value) => typeof value === 'object' && value && !(value instanceof URL));
    /** @type {http.RequestOptions} */
    const options = values[optionsIndex] ?? {};
    /** @param {http.Agent} agent */
    const sendThrough = (agent) => {
      const changed = values.map((value, index) => (index === optionsIndex ? { ...options, agent } : value));
      return Reflect.apply(original, self, changed);
    };

    if (playwright.isApiRequest(options)) return turnProxyFailuresIntoErrors(sendThrough(clientAgent));
    playwright.refuseUnmarkedApiRequest(sendRequest);

    const address = optionsIndex === 0 ? options.path : values[0];
    if (module === https && controlsBrowser(options, address)) return sendThrough(remoteControlAgent);
    return Reflect.apply(original, self, values);
  }

  module.request = new Proxy(module.request, { apply: sendRequest });
}

/**
 * Our proxy responds with 502 when it cannot reach the server. This turns that response into the `error` event that the
 * client would get without a proxy.
 * @param {http.ClientRequest} request
 */
function turnProxyFailuresIntoErrors(request) {
  const originalEmit = request.emit.bind(request);
  /**
   * @param {string} event
   * @param {any[]} values
   */
  request.emit = (event, ...values) => {
    const [response] = values;
    const cause = event === 'response' && response.headers['x-webwitness-error'];
    if (!cause) return originalEmit(event, ...values);
    response.resume();
    return originalEmit('error', errorFor({ net_error: response.headers['x-webwitness-net-error'], message: unescape(cause) }));
  };
  return request;
}

/**
 * Whether a request opens a WebDriver, CDP or Playwright session. The proxy applies the same test to plain HTTP.
 * @param {http.RequestOptions} options
 * @param {unknown} address
 */
function controlsBrowser(options, address) {
  const headers = new Map(Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), String(value)]));
  const userAgent = headers.get('user-agent') ?? '';
  const [target] = String(address).split('?');
  if (!headers.has('upgrade')) {
    return options.method === 'POST' && target.endsWith('/session') && /^(selenium|webdriver)\//.test(userAgent);
  }
  const isCdp = /\/devtools\/(browser|page\/)/.test(target);
  return isCdp || headers.has('x-playwright-browser') || /^(Playwright\/|Puppeteer)/.test(userAgent);
}
