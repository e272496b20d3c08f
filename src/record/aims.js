/** @import { Locating } from './observer.js' */

/**
 * Works out what an action was aimed at, in enough detail to repeat it: the element, the point in it, the selection and
 * the modifier keys.
 * @param {() => Locating} locating returns the functions of `locating.js`, which is loaded on first use
 */
export function aims(locating) {
  const MODIFIERS = ['Control', 'Alt', 'Meta', 'Shift'];
  /** A pointer that moves further than this between its press and its release has dragged. */
  const DRAG_PIXELS = 4;
  /** A point this near to an element's centre counts as the centre. */
  const CENTRE_PIXELS = 1.5;
  const MAX_PASTED_LENGTH = 65_536;

  /**
   * Caches the last located element and its draft (its candidate locators) until the page changes.
   * @type {{ element: Element, draft: object } | undefined}
   */
  let lastLocated;
  /**
   * The element and the point at which the pointer was last pressed.
   * @type {{ element: Element, x: number, y: number } | undefined}
   */
  let lastPress;
  /**
   * The field that is being typed in, if the last action was typing.
   * @type {Element | undefined}
   */
  let typedIn;

  /**
   * Describes the target of the action that caused an event.
   * @param {Event} event
   * @param {Element[]} path from the event's target outwards
   */
  function aimOf(event, path) {
    if (event.type === 'pointerup' || event.type === 'drop') return dropOf(/** @type {MouseEvent} */ (event), path);
    const isPassedWhileDragging = event instanceof PointerEvent && event.type === 'pointerover' && event.buttons;
    if (isPassedWhileDragging) return {};

    if (event instanceof ClipboardEvent) return { pasted: pastedBy(event) };

    const isKey = event.type === 'keydown' || event.type === 'beforeinput';
    const element = locating().subjectOf(path);
    if (event.type === 'pointerdown' && event instanceof PointerEvent) lastPress = { element, x: event.clientX, y: event.clientY };
    typedIn = isKey || event.type === 'input' ? element : undefined;
    return {
      draft: locate(element, event),
      selection: isKey ? selectionIn(element) : undefined,
      modifiers: event instanceof MouseEvent ? MODIFIERS.filter((key) => event.getModifierState(key)) : [],
      isTouch: event instanceof PointerEvent && event.pointerType === 'touch',
    };
  }

  /**
   * Collects an element's candidate locators, with the pointer's offset in it, the scroll positions and whether it has
   * the focus.
   * @param {Element} element
   * @param {Event} [event]
   */
  function locate(element, event) {
    if (lastLocated?.element !== element) lastLocated = { element, draft: locating().draftOf(element) };
    const at = pointerOffsetIn(element.getBoundingClientRect(), event);
    const isFocused = /** @type {Document} */ (element.getRootNode()).activeElement === element;
    return { ...lastLocated.draft, at, scrolls: locating().scrollsOf(element), is_focused: isFocused };
  }

  /** Drops the cached locator, which may not match any more. A field keeps its locator while it is being typed in. */
  function pageChanged() {
    if (lastLocated?.element !== typedIn) lastLocated = undefined;
  }

  /**
   * Returns the pointer's offset from the box's top left corner, to two decimal places. Returns undefined if the
   * pointer is at the centre, or if the event is not a trusted mouse event.
   * @param {DOMRect} box
   * @param {Event} [event]
   */
  function pointerOffsetIn(box, event) {
    if (!(event instanceof MouseEvent && event.isTrusted)) return undefined;
    const x = event.clientX - box.x;
    const y = event.clientY - box.y;
    if (Math.hypot(x - box.width / 2, y - box.height / 2) < CENTRE_PIXELS) return undefined;
    return [x, y].map((length) => Math.round(length * 100) / 100);
  }

  /**
   * Says how much of a field's text is selected, and so will be replaced by what is typed.
   * @param {any} field
   */
  function selectionIn(field) {
    const text = field.isContentEditable ? field.innerText.trim() : field.value;
    if (typeof text !== 'string') return 'unknown';
    // Editable content, and inputs such as those for email addresses, do not expose their selection's range.
    if (typeof field.selectionStart !== 'number') {
      const isAllSelected = !text || getSelection()?.toString().trim() === text;
      if (isAllSelected) return 'all';
      const places = field.isContentEditable && locating().selectedPlaces(field);
      return places ? { places } : 'unknown';
    }
    if (field.selectionEnd - field.selectionStart === text.length) return 'all';
    return { range: [field.selectionStart, field.selectionEnd] };
  }

  /** @param {ClipboardEvent} event */
  function pastedBy({ clipboardData }) {
    const [text, html] = ['text/plain', 'text/html'].map((type) => clipboardData?.getData(type) ?? '');
    const isTooMuch = !!clipboardData?.files.length || text.length + html.length > MAX_PASTED_LENGTH;
    return isTooMuch ? { is_incomplete: true } : { text, html };
  }

  /**
   * Locates the element on which a drag has ended, unless that is the page itself or the thing that was dragged.
   * @param {MouseEvent} event
   * @param {Element[]} path
   */
  function dropOf(event, path) {
    const element = locating().subjectOf(path);
    if (!lastPress) return {};
    const distance = Math.hypot(event.clientX - lastPress.x, event.clientY - lastPress.y);
    const isDrag = event.type === 'drop' || distance > DRAG_PIXELS;
    // A sortable list moves what is dragged along under the pointer, and the button may be released on it.
    if (!isDrag || lastPress.element.contains(element) || element.matches('html, body')) return {};
    return { draft: locate(element, event) };
  }

  return { of: aimOf, locate, pageChanged };
}
