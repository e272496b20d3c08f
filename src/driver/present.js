/* exported present */

/**
 * What a script of the agent's gave, as text. It runs in the page's own world.
 * @param {unknown} result a value or a promise; a function is called first
 * @param {Element} [element]
 */
async function present(result, element) {
  const value = await (typeof result === 'function' ? result(element) : result);
  /** @type {unknown[]} */
  const path = [];
  /** @this {unknown} @param {string} _key @param {unknown} part */
  function plain(_key, part) {
    if (part instanceof Element) return part.outerHTML;
    if (part instanceof Node) return part.textContent ?? part.nodeName;
    if (['bigint', 'function', 'symbol'].includes(typeof part) || part instanceof Error || part instanceof RegExp) return String(part);
    if (typeof part !== 'object' || !part) return part;
    path.length = path.lastIndexOf(this) + 1;
    if (path.includes(part)) return '[circular]';
    const isList = !Array.isArray(part) && Symbol.iterator in part;
    const shown = isList ? [.../** @type {Iterable<unknown>} */ (part)] : part;
    path.push(part, shown);
    return shown;
  }
  return typeof value === 'object' ? JSON.stringify(value, plain) : String(value);
}
