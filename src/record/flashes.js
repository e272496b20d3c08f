/**
 * Detects "flashes": text that appears and then disappears by itself, such as a toast. Screenshots may miss it, since
 * it can do both between two captures.
 * @param {(text: string, shownMs: number, element: Element, outline?: number) => void} onFlash is called when such a text
 *   has disappeared
 * @param {() => number | undefined} currentOutline
 */
export function flashes(onFlash, currentOutline) {
  /** Text that shows for less than this depends too much on the machine's speed to be compared between runs. */
  const MIN_SHOWN_MS = 200;
  /** Changed elements are examined this long after the first change. */
  const EXAMINE_DELAY_MS = 50;
  const MAX_WATCHED_ELEMENTS = 100;
  const MAX_REPORTED_FLASHES = 200;
  /** An element with more text than this is not treated as a message. */
  const MAX_CHARACTERS = 300;

  /**
   * The elements whose text has appeared and is still showing.
   * @type {Map<Element, { text: string, since: number, outline?: number }>}
   */
  const showing = new Map();
  /**
   * The nodes that have changed and have not been examined yet.
   * @type {Set<Node | null>}
   */
  const changedNodes = new Set();
  let timer = 0;
  let flashCount = 0;

  /**
   * Queues the nodes that DOM mutations have changed, to be examined shortly afterwards.
   * @param {MutationRecord[]} records
   */
  function notice(records) {
    if (document.readyState === 'loading') return;
    for (const record of records) {
      if (changedNodes.size >= MAX_WATCHED_ELEMENTS) break;
      for (const node of nodesChangedBy(record)) changedNodes.add(node);
    }
    // Examining them at once would compute styles between two of a script's changes, which could start a transition.
    if (!timer) timer = setTimeout(examine, EXAMINE_DELAY_MS);
  }

  /**
   * Stops watching the texts that are showing. It is called when the client acts, since the action may be what removes
   * them.
   */
  function forget() {
    showing.clear();
  }

  /** Returns the time at which the newest text that is still showing appeared, or 0 if there is none. */
  function newestTextAt() {
    const times = [...showing.values()].map(({ since }) => since);
    return Math.max(0, ...times);
  }

  /**
   * Lists the nodes that a change may have caused to show a message.
   * @param {MutationRecord} record
   * @returns {(Node | null)[]}
   */
  function nodesChangedBy({ type, target, addedNodes, attributeName }) {
    if (type === 'characterData') return [target.parentNode];
    if (type === 'childList') return [...addedNodes].map((node) => (node instanceof Text ? target : node));
    const isMessage = target instanceof Element && target.matches('[role=alert], [role=status], [aria-live], [class*=toast]');
    return attributeName === 'hidden' || isMessage ? [target] : [];
  }

  function examine() {
    const now = performance.now();
    reportGoneTexts(now);
    watchNewTexts(now);
    timer = 0;
  }

  /**
   * Reports the watched texts that have disappeared, and stops watching them.
   * @param {number} now
   */
  function reportGoneTexts(now) {
    for (const [element, { text, since, outline }] of showing) {
      // Digits are ignored, because a counter or a clock is still the same message.
      const isStillShowing = visibleTextOf(element).replace(/\d+/g, '') === text.replace(/\d+/g, '');
      if (isStillShowing) continue;
      showing.delete(element);
      const shownMs = now - since;
      if (shownMs < MIN_SHOWN_MS || flashCount >= MAX_REPORTED_FLASHES) continue;
      flashCount++;
      onFlash(text, Math.round(shownMs), element, outline);
    }
  }

  /**
   * Starts to watch the changed elements that show a short text.
   * @param {number} now
   */
  function watchNewTexts(now) {
    for (const element of changedNodes) {
      if (!(element instanceof Element) || showing.has(element) || showing.size >= MAX_WATCHED_ELEMENTS) continue;
      if ((element.textContent ?? '').length > MAX_CHARACTERS) continue;
      const text = visibleTextOf(element);
      if (text) showing.set(element, { text, since: now, outline: currentOutline() });
    }
    changedNodes.clear();
  }

  /**
   * Reads an element's text as one line, which is empty if the element cannot be seen.
   * @param {Element} element
   */
  function visibleTextOf(element) {
    if (!element.isConnected || !element.checkVisibility({ visibilityProperty: true })) return '';
    return (element.textContent ?? '').replace(/\s+/g, ' ').trim();
  }

  return { notice, forget, newestTextAt };
}
