/* exported present */

/**
 * Turns the result of an agent's script into text, and says whether it is truthy. It runs in the page's own world.
 * @param {unknown} result A value, a promise, or a function that is called with `element`.
 * @param {Element} [element]
 */
async function present(result, element) {
  const value = await (typeof result === 'function' ? result(element) : result);
  /**
   * The objects from the root down to the one being serialised, used to detect cycles.
   * @type {unknown[]}
   */
  const path = [];
  /**
   * @this {unknown}
   * @param {string} _key
   * @param {unknown} part
   */
  function replacer(_key, part) {
    if (part instanceof Element) return part.outerHTML;
    if (part instanceof Node) return part.textContent ?? part.nodeName;
    if (['bigint', 'function', 'symbol'].includes(typeof part) || part instanceof Error || part instanceof RegExp) return String(part);
    if (typeof part !== 'object' || !part) return part;
    // `this` is the parent of `part`. Anything after it in the path is already serialised, and is dropped.
    path.length = path.lastIndexOf(this) + 1;
    if (path.includes(part)) return '[circular]';
    const isList = !Array.isArray(part) && Symbol.iterator in part;
    const shown = isList ? [.../** @type {Iterable<unknown>} */ (part)] : part;
    path.push(part, shown);
    return shown;
  }
  // An object whose `toJSON` returns nothing has no JSON.
  const text = typeof value === 'object' ? (JSON.stringify(value, replacer) ?? 'undefined') : String(value);
  return { text, isTruthy: Boolean(value) };
}
