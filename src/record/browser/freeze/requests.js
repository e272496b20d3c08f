/* global replaceFunction */
/* exported timeRequests */

/**
 * Advances the fake clock by the duration of each `fetch` or XHR. It also keeps the call stack of the last request, so
 * that timers that poll can be recognised.
 * @param {FrozenClock} clock
 * @returns {ScriptRequests}
 */
function timeRequests(clock) {
  /** A faster request counts as one millisecond, since its time depends more on the machine than on the server. */
  const MIN_COUNTED_MS = 200;
  const then = Function.prototype.call.bind(Promise.prototype.then);
  let lastStack = '';
  let count = 0;

  /**
   * Notes that a request is being sent.
   * @returns {() => void} A function to call when the response arrives.
   */
  function begin() {
    const began = clock.now();
    const realBegan = clock.realNow();
    lastStack = String(new Error().stack);
    count++;
    return () => {
      const took = clock.realNow() - realBegan;
      clock.moveTo(began + (took < MIN_COUNTED_MS ? 1 : clock.rounded(took)));
      clock.catchUp();
    };
  }

  replaceFunction(globalThis, 'fetch', (fetch, self, args) => {
    const answered = begin();
    const onResponse = (/** @type {Response} */ response) => {
      answered();
      return response;
    };
    const onError = (/** @type {unknown} */ error) => {
      answered();
      throw error;
    };
    return then(fetch.apply(self, args), onResponse, onError);
  });

  if (globalThis.XMLHttpRequest) {
    /** @type {WeakMap<XMLHttpRequest, () => void>} */
    const sent = new WeakMap();
    // The listener is added in the constructor, so that it runs before any of the page's.
    const TimedRequest = new Proxy(XMLHttpRequest, {
      construct(target, args, newTarget) {
        const request = Reflect.construct(target, args, newTarget);
        request.addEventListener('readystatechange', () => {
          if (request.readyState >= request.HEADERS_RECEIVED) sent.get(request)?.();
        });
        return request;
      },
    });
    XMLHttpRequest.prototype.constructor = TimedRequest;
    globalThis.XMLHttpRequest = TimedRequest;
    replaceFunction(XMLHttpRequest.prototype, 'send', (send, request, args) => {
      sent.set(request, begin());
      return send.apply(request, args);
    });
  }

  return {
    count: () => count,
    wasLastMadeBy({ name }) {
      if (typeof name !== 'string' || name === '') return false;
      // A stack has a line such as `at poll (…)` for a function, and `at Feed.poll (…)` for a method.
      return lastStack.includes(` ${name} (`) || lastStack.includes(`.${name} (`);
    },
  };
}
