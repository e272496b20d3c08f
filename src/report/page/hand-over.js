// The agent's tab, for a person to use until they hand it back.
import { fill, h, quiet } from './dom.js';

const PAUSE_MS = 80;
const MAX_AT_ONCE = 10;
const PASTE_CHUNK = /[^]{1,500}/gu;
/** @type {Record<string, string>} */
const MOUSE_EVENTS = { mousedown: 'mousePressed', mouseup: 'mouseReleased', mousemove: 'mouseMoved', wheel: 'mouseWheel' };

/** @param {string} id @param {(path: string, body?: unknown) => Promise<any>} ask */
export function handedTab(id, ask) {
  const picture = h('img', { alt: "The agent's tab", draggable: false });
  // Keys, pasted text and an input method all need a field to arrive in.
  const keys = h('textarea', { ariaLabel: "Keys for the agent's tab; Escape leaves it", autocomplete: 'off', spellcheck: false });
  const status = quiet('');
  const element = h('div', 'card handed', status, h('div', 'screen', picture, keys));
  /** @type {any[]} */
  const waiting = [];
  let [width, isSending, isOver] = [0, false, false];

  async function watch() {
    while (!isOver) {
      let words = 'Click in the picture to use the tab. What you type is not recorded. Escape takes the keyboard back.';
      try {
        const screen = await ask(`screen/${id}`);
        [picture.src, width] = [`data:image/jpeg;base64,${screen.jpeg}`, screen.width];
      } catch (error) {
        words = `The tab does not show: ${error instanceof Error ? error.message : error}`;
      }
      if (status.textContent !== words) fill(status, words);
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  }

  /** One request at a time, so that they arrive in order. @param {object} touch */
  async function send(touch) {
    if (waiting.at(-1)?.event === 'mouseMoved' && 'event' in touch && touch.event === 'mouseMoved') waiting.pop();
    waiting.push(touch);
    if (isSending) return;
    isSending = true;
    while (waiting.length) await ask(`touch/${id}`, waiting.splice(0, MAX_AT_ONCE)).catch(() => {});
    isSending = false;
  }

  /** @param {MouseEvent | KeyboardEvent} event */
  const modifiersOf = ({ altKey, ctrlKey, metaKey, shiftKey }) => +altKey + 2 * +ctrlKey + 4 * +metaKey + 8 * +shiftKey;

  /** @param {MouseEvent} event */
  function onMouse(event) {
    event.preventDefault();
    if (event.type === 'mousedown') keys.focus({ preventScroll: true });
    const box = picture.getBoundingClientRect();
    const at = [event.clientX - box.x, event.clientY - box.y].map((length) => (length * width) / box.width);
    const isPress = event.type === 'mousedown' || event.type === 'mouseup';
    const button = isPress ? (['left', 'middle', 'right'][event.button] ?? 'none') : event.buttons & 1 ? 'left' : 'none';
    const wheel = event instanceof WheelEvent ? [event.deltaX, event.deltaY] : [0, 0];
    send({ kind: 'mouse', event: MOUSE_EVENTS[event.type], at, button, clicks: event.detail, wheel, modifiers: modifiersOf(event) });
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const { key, code, keyCode, ctrlKey, metaKey, altKey, isComposing } = event;
    event.stopPropagation();
    // AltGr arrives as Control with Alt.
    const isShortcut = metaKey || (ctrlKey && !altKey);
    if (isComposing || ['Process', 'Dead', 'Unidentified'].includes(key) || (isShortcut && key === 'v')) return;
    event.preventDefault();
    if (key === 'Escape') keys.blur();
    const is_down = event.type === 'keydown';
    const text = !is_down || isShortcut ? '' : key === 'Enter' ? '\r' : [...key].length === 1 ? key : '';
    send({ kind: 'key', is_down, key, code, key_code: keyCode, text, modifiers: modifiersOf(event) & (text ? 8 : 15) });
  }

  /** @param {Event} event */
  function onText(event) {
    if (event instanceof InputEvent && event.isComposing) return;
    for (const text of keys.value.match(PASTE_CHUNK) ?? []) send({ kind: 'text', text });
    keys.value = '';
  }

  for (const type of Object.keys(MOUSE_EVENTS)) picture.addEventListener(type, /** @type {EventListener} */ (onMouse), { passive: false });
  picture.oncontextmenu = () => false;
  Object.assign(keys, { onkeydown: onKey, onkeyup: onKey, oninput: onText }).addEventListener('compositionend', onText);
  watch();
  return {
    id,
    element,
    close() {
      isOver = true;
      element.remove();
    },
  };
}
