/* exported announceLeaving */

/**
 * Fires an event, on a target that the page cannot reach, whenever the page is about to replace its document.
 * @param {string} type
 */
function announceLeaving(type) {
  const target = new EventTarget();
  // A breakpoint on an event stops only in a listener.
  target.addEventListener(type, () => undefined);
  /** @type {any} */ (globalThis).navigation?.addEventListener('navigate', (/** @type {any} */ event) => {
    if (!event.destination.sameDocument) target.dispatchEvent(new Event(type));
  });
}
