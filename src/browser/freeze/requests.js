/* global replaceFunction */
/* exported timeRequests */

/**
 * Moves the clock by the time that a script's request took, and remembers which functions made the last one.
 * @param {FrozenClock} clock
 * @returns {ScriptRequests}
 */
function timeRequests(clock) {
  /** What takes less depends more on the machine than on the server. */
  const MIN_COUNTED_MS = 200;
  const then = Function.prototype.call.bind(Promise.prototype.then);
  let stack = '';
  let count = 0;

  /** @returns {() => void} to be called when the answer comes */
  function begin() {
    const [began, realBegan] = [clock.now(), clock.realNow()];
    [stack, count] = [String(new Error().stack), count + 1];
    return () => {
      const took = clock.realNow() - realBegan;
      clock.moveTo(began + (took < MIN_COUNTED_MS ? 1 : clock.rounded(took)));
    };
  }

  replaceFunction(globalThis, 'fetch', (fetch, self, args) => {
    const answered = begin();
    const pass = (/** @type {Response} */ response) => (answered(), response);
    return then(fetch.apply(self, args), pass, (/** @type {unknown} */ error) => {
      answered();
      throw error;
    });
  });

  if (globalThis.XMLHttpRequest) {
    /** @type {WeakMap<XMLHttpRequest, () => void>} */
    const sent = new WeakMap();
    // Listening from the start, so as to hear before the page does.
    globalThis.XMLHttpRequest = XMLHttpRequest.prototype.constructor = new Proxy(XMLHttpRequest, {
      construct(target, args, derived) {
        const request = Reflect.construct(target, args, derived);
        request.addEventListener('readystatechange', () => request.readyState >= request.HEADERS_RECEIVED && sent.get(request)?.());
        return request;
      },
    });
    replaceFunction(XMLHttpRequest.prototype, 'send', (send, request, args) => {
      sent.set(request, begin());
      return send.apply(request, args);
    });
  }

  return {
    count: () => count,
    wasLastMadeBy: ({ name }) => typeof name === 'string' && name !== '' && [' ', '.'].some((mark) => stack.includes(`${mark}${name} (`)),
  };
}
