/* exported flashes */

/**
 * Notices text that appears and then goes by itself, as a toast does, since it may do both between two captures.
 * @param {(text: string, milliseconds: number, element: Element) => void} tell
 */
function flashes(tell) {
  /** What lasts less than this depends too much on the machine's speed to be compared. */
  const MIN_MILLISECONDS = 200;
  const PAUSE_MILLISECONDS = 50;
  const MAX_WATCHED = 100;
  const MAX_TOLD = 200;
  const MAX_CHARACTERS = 300;
  /** @type {Map<Element, { text: string, since: number }>} */
  const showing = new Map();
  /** @type {Set<Node | null>} */
  const touched = new Set();
  let [timer, told] = [0, 0];

  const textOf = (/** @type {Element} */ element) =>
    element.isConnected && element.checkVisibility({ visibilityProperty: true })
      ? (element.textContent ?? '').replace(/\s+/g, ' ').trim()
      : '';

  /** The elements that may have come to show a few words. @param {MutationRecord} record @returns {(Node | null)[]} */
  function touchedBy({ type, target, addedNodes, attributeName }) {
    if (type === 'characterData') return [target.parentNode];
    if (type === 'childList') return [...addedNodes].map((node) => (node instanceof Text ? target : node));
    const isMessage = target instanceof Element && target.matches('[role=alert], [role=status], [aria-live], [class*=toast]');
    return attributeName === 'hidden' || isMessage ? [target] : [];
  }

  function look() {
    const now = performance.now();
    for (const [element, { text, since }] of showing) {
      const left = textOf(element);
      // A counter or a clock is still the same message.
      if (left.replace(/\d+/g, '') === text.replace(/\d+/g, '')) continue;
      showing.delete(element);
      if (now - since >= MIN_MILLISECONDS && told++ < MAX_TOLD) tell(text, Math.round(now - since), element);
    }
    for (const element of touched) {
      if (!(element instanceof Element) || showing.has(element) || showing.size >= MAX_WATCHED) continue;
      const text = (element.textContent ?? '').length <= MAX_CHARACTERS && textOf(element);
      if (text) showing.set(element, { text, since: now });
    }
    touched.clear();
    timer = 0;
  }

  return {
    /** What goes after this, goes because the client acted. */
    forget: () => showing.clear(),
    /** When the newest text that is still showing came. */
    lastCame: () => Math.max(0, ...[...showing.values()].map(({ since }) => since)),
    /** @param {MutationRecord[]} records */
    notice(records) {
      if (document.readyState === 'loading') return;
      for (const record of records) if (touched.size < MAX_WATCHED) touchedBy(record).forEach((node) => touched.add(node));
      // Working out styles between two of a script's changes could start a transition.
      timer ||= setTimeout(look, PAUSE_MILLISECONDS);
    },
  };
}
