// Lets a person control the agent's browser tab during a hand-over, such as for a login. It polls the server for
// screenshots, and forwards mouse and key events.
import { fill, h, mutedText } from './dom.js';

/** The delay between receiving one screenshot and requesting the next. */
const SCREEN_POLL_MS = 80;
const MAX_INPUTS_PER_REQUEST = 10;
/** Splits pasted text into pieces of at most 500 characters. */
const PASTE_CHUNK = /[^]{1,500}/gu;
/**
 * The DevTools protocol's name for each DOM mouse event.
 * @type {Record<string, string>}
 */
const MOUSE_EVENTS = { mousedown: 'mousePressed', mouseup: 'mouseReleased', mousemove: 'mouseMoved', wheel: 'mouseWheel' };
/** The DevTools protocol's bit for each modifier key. */
const MODIFIER_BITS = { alt: 1, control: 2, meta: 4, shift: 8 };

/**
 * A mouse event, a key event, inserted text or a choice, in the server's format.
 * @typedef {{ kind: 'mouse' | 'key' | 'text' | 'dialog' | 'choice', [detail: string]: unknown }} TabInput
 */

/**
 * Makes the view of the agent's tab, which refreshes itself until it is closed.
 * @param {string} id the hand-over's id
 * @param {(path: string, body?: unknown) => Promise<any>} callServer
 */
export function handedTab(id, callServer) {
  const picture = h('img', { alt: "The agent's tab", draggable: false });
  // An invisible field receives the keys, because paste and IME events need an editable target.
  const keyField = h('textarea', { ariaLabel: "Keys for the agent's tab; Escape leaves it", autocomplete: 'off', spellcheck: false });
  const status = mutedText('');
  const tabAddress = h('p', 'code tab-address');
  // The browser draws dialogs and the lists of `<select>` outside the page, so no picture has them.
  const prompt = h('div', 'tab-prompt');
  const element = h('div', 'card handed', status, tabAddress, prompt, h('div', 'screen', picture, keyField));
  let shownPrompt = '';
  let hasHeldRequests = false;
  /** @type {TabInput[]} */
  const unsent = [];
  /** The width of the agent's tab in its own pixels, which differs from that of the picture. */
  let tabWidth = 0;
  let isSending = false;
  let isClosed = false;

  async function pollScreen() {
    while (!isClosed) {
      let statusText = 'Click in the picture to use the tab. What you type is not recorded. Escape takes the keyboard back.';
      try {
        const screen = await callServer(`screen/${id}`);
        if (tabAddress.textContent !== screen.address) fill(tabAddress, screen.address);
        showPrompt(screen);
        if (screen.jpeg) {
          picture.src = `data:image/jpeg;base64,${screen.jpeg}`;
          tabWidth = screen.width;
        }
      } catch (error) {
        statusText = `The tab does not show: ${error instanceof Error ? error.message : error}`;
      }
      if (hasHeldRequests) statusText = 'The page waits for your answer to a held request.';
      if (status.textContent !== statusText) fill(status, statusText);
      await new Promise((resolve) => setTimeout(resolve, SCREEN_POLL_MS));
    }
  }

  /**
   * Offers the answers to the tab's dialog, or the options of its focused `<select>`.
   * @param {{ dialog: [string, string] | null, options: string[] }} screen
   */
  function showPrompt({ dialog, options }) {
    const wanted = JSON.stringify([dialog, options]);
    if (wanted === shownPrompt) return;
    shownPrompt = wanted;
    /** @type {(label: string, input: () => TabInput) => Node} */
    const button = (label, input) => h('button', { className: 'action', onclick: () => send(input()) }, label);
    if (!dialog) {
      fill(
        prompt,
        options.length > 0 && 'Choose:',
        options.map((label, index) => button(label, () => ({ kind: 'choice', index }))),
      );
      return;
    }
    const [kind, message] = dialog;
    const field = h('input', { ariaLabel: 'Your answer' });
    const answer = (/** @type {boolean} */ accept) => () => ({ kind: /** @type {const} */ ('dialog'), accept, text: field.value });
    fill(
      prompt,
      `The page says: ${message}`,
      kind === 'prompt' && field,
      button('OK', answer(true)),
      kind !== 'alert' && button('Cancel', answer(false)),
    );
  }

  /**
   * Queues an input for the tab. Only one request is under way at a time, so that inputs arrive in order.
   * @param {TabInput} input
   */
  async function send(input) {
    const replacesLastMove = input.event === 'mouseMoved' && unsent.at(-1)?.event === 'mouseMoved';
    if (replacesLastMove) unsent.pop();
    unsent.push(input);
    if (isSending) return;
    isSending = true;
    while (unsent.length) {
      const batch = unsent.splice(0, MAX_INPUTS_PER_REQUEST);
      // A failure is not reported here, because `pollScreen` says so when the tab cannot be reached.
      await callServer(`touch/${id}`, batch).catch(() => {});
    }
    isSending = false;
  }

  /**
   * Forwards a mouse event to the same point of the tab.
   * @param {MouseEvent} event
   */
  function onMouse(event) {
    event.preventDefault();
    if (event.type === 'mousedown') keyField.focus({ preventScroll: true });
    const box = picture.getBoundingClientRect();
    send({
      kind: 'mouse',
      event: MOUSE_EVENTS[event.type],
      at: [event.clientX - box.x, event.clientY - box.y].map((length) => (length * tabWidth) / box.width),
      button: mouseButtonOf(event),
      clicks: event.detail,
      wheel: event instanceof WheelEvent ? [event.deltaX, event.deltaY] : [0, 0],
      modifiers: modifierBitsOf(event),
    });
  }

  /**
   * Forwards a key event. Paste and IME composition are left to the browser, and `onText` forwards the resulting text.
   * @param {KeyboardEvent} event
   */
  function onKey(event) {
    const { key, code, keyCode } = event;
    event.stopPropagation();
    const isComposing = event.isComposing || ['Process', 'Dead', 'Unidentified'].includes(key);
    const isPaste = isKeyboardCommand(event) && key === 'v';
    if (isComposing || isPaste) return;
    event.preventDefault();
    if (key === 'Escape') keyField.blur();
    const text = textTypedBy(event);
    // A character that was typed with AltGr must not look like a shortcut to the tab.
    const modifiers = text ? modifierBitsOf(event) & MODIFIER_BITS.shift : modifierBitsOf(event);
    send({ kind: 'key', is_down: event.type === 'keydown', key, code, key_code: keyCode, text, modifiers });
  }

  /**
   * Forwards the text that has been pasted or composed in the field, and empties the field.
   * @param {Event} event
   */
  function onText(event) {
    if (event instanceof InputEvent && event.isComposing) return;
    for (const text of keyField.value.match(PASTE_CHUNK) ?? []) send({ kind: 'text', text });
    keyField.value = '';
  }

  function close() {
    isClosed = true;
    element.remove();
  }

  for (const type of Object.keys(MOUSE_EVENTS)) picture.addEventListener(type, /** @type {EventListener} */ (onMouse), { passive: false });
  picture.oncontextmenu = (event) => event.preventDefault();
  keyField.onkeydown = onKey;
  keyField.onkeyup = onKey;
  keyField.oninput = onText;
  keyField.addEventListener('compositionend', onText);
  pollScreen();
  const noteHeldRequests = (/** @type {boolean} */ areHeld) => {
    hasHeldRequests = areHeld;
  };
  return { id, element, close, noteHeldRequests };
}

/**
 * Names the button that was pressed or released. For a move, it says whether the left button is down.
 * @param {MouseEvent} event
 */
function mouseButtonOf({ type, button, buttons }) {
  if (type === 'mousedown' || type === 'mouseup') return ['left', 'middle', 'right'][button] ?? 'none';
  const isLeftDown = (buttons & 1) !== 0;
  return isLeftDown ? 'left' : 'none';
}

/**
 * Combines the bits of the modifier keys that are down.
 * @param {MouseEvent | KeyboardEvent} event
 */
function modifierBitsOf(event) {
  let bits = 0;
  if (event.altKey) bits |= MODIFIER_BITS.alt;
  if (event.ctrlKey) bits |= MODIFIER_BITS.control;
  if (event.metaKey) bits |= MODIFIER_BITS.meta;
  if (event.shiftKey) bits |= MODIFIER_BITS.shift;
  return bits;
}

/**
 * Says whether Control or Meta is down. Control with Alt does not count, because browsers report AltGr that way.
 * @param {KeyboardEvent} event
 */
function isKeyboardCommand({ metaKey, ctrlKey, altKey }) {
  return metaKey || (ctrlKey && !altKey);
}

/**
 * Returns the character that a key event types, or an empty string if it types none.
 * @param {KeyboardEvent} event
 */
function textTypedBy(event) {
  if (event.type !== 'keydown' || isKeyboardCommand(event)) return '';
  if (event.key === 'Enter') return '\r';
  const isOneCharacter = [...event.key].length === 1;
  return isOneCharacter ? event.key : '';
}
