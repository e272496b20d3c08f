/* exported aims */

/**
 * What an event says of its action, beyond its step's label: enough to take it again.
 * @param {() => Locating} locating the `locator` module's scripts, which are run only once they are needed
 */
function aims(locating) {
  const MODIFIERS = ['Control', 'Alt', 'Meta', 'Shift'];
  const DRAG_PIXELS = 4;
  /** The last element that was named, for as long as its names hold. @type {{ element: Element, draft: object } | undefined} */
  let known;
  /** @type {{ element: Element, x: number, y: number } | undefined} */
  let pressed;
  /** @type {Element | undefined} */
  let typedIn;

  /** @param {Element} element @param {Event} [event] */
  function locate(element, event) {
    if (known?.element !== element) known = { element, draft: locating().draftOf(element) };
    const box = element.getBoundingClientRect();
    const [x, y] =
      event instanceof MouseEvent && event.isTrusted ? [event.clientX - box.x, event.clientY - box.y] : [box.width / 2, box.height / 2];
    const isMiddle = Math.hypot(x - box.width / 2, y - box.height / 2) < 1.5;
    const at = isMiddle ? undefined : [x, y].map((length) => Math.round(length * 100) / 100);
    const isFocused = /** @type {Document} */ (element.getRootNode()).activeElement === element;
    return { ...known.draft, at, scrolls: locating().scrollsOf(element), is_focused: isFocused };
  }

  /** @param {any} field */
  function selectionIn(field) {
    const text = field.isContentEditable ? field.innerText.trim() : field.value;
    if (typeof text !== 'string') return 'unknown';
    if (typeof field.selectionStart !== 'number') return !text || getSelection()?.toString().trim() === text ? 'all' : 'unknown';
    return field.selectionEnd - field.selectionStart === text.length ? 'all' : { range: [field.selectionStart, field.selectionEnd] };
  }

  /** Where a drag has ended, unless that is on the thing that it moved. @param {MouseEvent} event @param {Element[]} path */
  function dropOf(event, path) {
    const [from, element] = [pressed, locating().subjectOf(path)];
    const isDrag = from && (event.type === 'drop' || Math.hypot(event.clientX - from.x, event.clientY - from.y) > DRAG_PIXELS);
    return isDrag && !from.element.contains(element) && !element.matches('html, body') ? { draft: locate(element, event) } : {};
  }

  return {
    /** @param {Event} event @param {Element[]} path from the event's target outwards */
    of(event, path) {
      if (event.type === 'pointerup' || event.type === 'drop') return dropOf(/** @type {MouseEvent} */ (event), path);
      if (event instanceof PointerEvent && event.type === 'pointerover' && event.buttons) return {};
      const isKey = event.type === 'keydown' || event.type === 'beforeinput';
      const element = locating().subjectOf(path);
      if (event.type === 'pointerdown' && event instanceof PointerEvent) pressed = { element, x: event.clientX, y: event.clientY };
      // What keys do to a page does not unname their field.
      typedIn = isKey || event.type === 'input' ? element : undefined;
      return {
        draft: locate(element, event),
        selection: isKey ? selectionIn(element) : undefined,
        modifiers: event instanceof MouseEvent ? MODIFIERS.filter((key) => event.getModifierState(key)) : [],
        isTouch: event instanceof PointerEvent && event.pointerType === 'touch',
      };
    },
    locate,
    pageChanged() {
      if (known?.element !== typedIn) known = undefined;
    },
  };
}
