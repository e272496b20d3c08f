// Hides our proxy variables from axios. `connections.cjs` checks its connections anyway, and through a proxy its
// requests would bypass nock and MSW mocks, and fail with a different error when a server is down. All other code still
// sees the variables, because child processes need them.
//
// This file assumes the following about axios:
// - However it is imported, it loads the CommonJS package `follow-redirects`, which then requires other modules.
// - It reads the proxy variables in its own code, or in that of `proxy-from-env`.
// If either is untrue, axios sends its requests through the run's proxy, where they are still guarded.
const Module = require('node:module');

const HIDDEN_PROXY = process.env.WEBWITNESS_HIDDEN_PROXY;
const AXIOS_FILE = /node_modules\/(axios|proxy-from-env)\//;

let isHiding = false;

// Wait until axios is loaded before replacing `process.env`, so that other programs keep the real one.
if (HIDDEN_PROXY) {
  const originalRequire = Module.prototype.require;
  /**
   * @this {NodeJS.Module}
   * @param {string} name
   */
  Module.prototype.require = function (name) {
    if (!isHiding && this?.filename?.includes('/follow-redirects/')) hideProxyFromAxios();
    return originalRequire.call(this, name);
  };
}

function hideProxyFromAxios() {
  isHiding = true;
  process.env = new Proxy(process.env, {
    get(variables, name) {
      const value = Reflect.get(variables, name);
      if (value !== HIDDEN_PROXY) return value;
      // The stack's first line is the message, and its second is this function.
      const caller = String(new Error().stack).split('\n')[2] ?? '';
      return AXIOS_FILE.test(caller) ? undefined : value;
    },
    // The real `process.env` rejects a property that is defined through a proxy, so it is set directly.
    set: (variables, name, value) => Reflect.set(variables, name, value),
  });
}
