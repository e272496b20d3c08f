// The observer runs in an isolated world of every frame, where the page can neither see nor alter it. It reports to the
// recorder which element each action touched, and whether anything has changed since the last capture (screenshot and
// DOM snapshot).
import { aims } from './aims.js';
import { appearance } from './appearance.js';
import { boxesAround } from './boxes.js';
import { collapseSpaces, isEditableField, MAX_REPORTED_NAME } from './elements.js';
import { flashes } from './flashes.js';
import { focusAndSelection } from './focus.js';
import { elementsInView, isTooLarge, readView } from './large-pages.js';
import { outlineKeeper } from './outline.js';

/** @typedef {typeof import('./locating.js')} Locating */

/** A typed value is cut to this many characters. */
const MAX_REPORTED_VALUE = 4096;
/** A capture waits at most this long for a frame to load. */
const MAX_FRAME_WAIT_MS = 1500;

/** At most this many outlines are reported between two captures. */
const MAX_REPORTED_OUTLINES = 256;
/**
 * A script animates an element through these. `compare/states.rs` lists the same ones.
 * @type {Set<string | null>}
 */
const MOVING_ATTRIBUTES = new Set(['style', 'transform', 'd']);

/** Selects the elements that a user can act on. */
const CONTROL_SELECTOR =
  'button, a[href], input, select, textarea, summary, label, [onclick], [tabindex], [contenteditable], ' +
  '[role]:not([role=presentation], [role=none])';

const OBSERVED_EVENTS = [
  'pointerover',
  'pointerdown',
  'pointerup',
  'drop',
  'click',
  'keydown',
  'beforeinput',
  'paste',
  'input',
  'change',
  'focusin',
  'scroll',
  'scrollend',
];

/**
 * Starts to observe the frame, and defines `webwitnessObserver`, whose methods the recorder calls.
 * @param {string} binding the name of the CDP binding that sends messages to the recorder
 * @param {string[]} masks selectors of what screenshots must not show
 * @param {() => Locating} makeLocating runs the bundle of `locating.js`
 */
export function observe(binding, masks, makeLocating) {
  const world = /** @type {any} */ (globalThis);
  if (Object.hasOwn(world, 'webwitnessObserver')) return;

  /**
   * The document, and the open shadow roots that have been found in it.
   * @type {Set<Document | ShadowRoot>}
   */
  let roots = new Set([document]);
  /**
   * The elements in `roots` as of the last survey. Of a page that is too large, these are only the ones in view.
   * @type {Element[]}
   */
  let elements = [];
  let isPageTooLarge = false;
  /**
   * The root element that the document had when listeners were last added.
   * @type {Element | null}
   */
  let listeningOn = null;
  /**
   * An event reaches both the window and the shadow roots on its way, and must be handled only once.
   * @type {WeakSet<Event>}
   */
  const handledEvents = new WeakSet();
  /**
   * The value of each field at its last `input` event.
   * @type {WeakMap<EventTarget, string>}
   */
  const lastValues = new WeakMap();
  /**
   * The time at which each field was last typed in.
   * @type {WeakMap<Node, number>}
   */
  const lastTypedAt = new WeakMap();

  /** Whether the recorder knows that the page has changed since it last looked. Only the first change is reported. */
  let isChangeReported = true;
  let reportedOutlineCount = 0;
  /** Whether the recorder knows that something is moving within the present outline. */
  let isMotionReported = false;
  /**
   * Whether the page is still in the task that handles a client's input. No capture can fall within that task, so the
   * outlines from its middle are not states that another run could have ended in.
   */
  let isReacting = false;
  /** Whether a client's script is running. */
  let isInClientScript = false;
  /** Whether that script may be one by which a client prepares its next input. */
  let isPreparation = false;
  /** Whether what the script changes belongs to a step already. */
  let isScriptExplained = false;
  /** Whether a scroll has been reported since the last capture. Only the first one is. */
  let isScrollReported = false;
  let scrollPositionsAtCapture = '';
  /** The `performance.now()` of the last change, or 0 if there has been none. */
  let changedAt = 0;
  let surveyedAt = 0;

  /** @type {Locating | undefined} */
  let madeLocating;
  const locating = () => (madeLocating ??= makeLocating());
  const aim = aims(locating);
  const appearanceOf = appearance();
  const secrets = secretTracker(masks, locating);
  const flashWatcher = flashes(reportFlash, () => outline.current());
  const mutations = new MutationObserver(onMutations);
  const outline = outlineKeeper(watchShadowRoot);
  const pendingResource = resourceWatcher();

  world.webwitnessObserver = {
    nextFrame: nextDrawnFrame,
    pending,
    locate: aim.locate,
    hasScrolled,
    concealTyped,
    concealed,
    survey,
    view,
    scriptBegins,
    scriptEnds,
  };
  outline.visit(document);
  watchMutations(document);
  listen(window);

  /** Says what a capture should still wait for, if anything. The next change after this call is reported. */
  function pending() {
    isChangeReported = false;
    if (document.readyState === 'loading') return { what: 'a navigation' };
    // Forcing a layout makes the page start to load its fonts, and makes the next frame find what is under the pointer.
    document.documentElement?.getBoundingClientRect();
    return pendingResource();
  }

  /** The recorder calls this just before it lets a client's script run, and `scriptEnds` just after. */
  function scriptBegins(/** @type {boolean} */ mayPrepareAction) {
    isPreparation = mayPrepareAction;
    isInClientScript = true;
    isScriptExplained = false;
  }

  function scriptEnds() {
    isInClientScript = false;
  }

  /**
   * Reads the part of the page that is in view, in place of a DOM snapshot.
   * @param {string[]} properties the CSS properties to record
   */
  function view(properties) {
    return readView(elements, properties);
  }

  /** Says whether anything has scrolled since the last capture. A scroll event would come only with the next frame. */
  function hasScrolled() {
    return scrollPositions() !== scrollPositionsAtCapture;
  }

  /**
   * Treats the fields that were typed in lately as password fields.
   * @param {number} milliseconds how far back to look
   */
  function concealTyped(milliseconds) {
    findShadowRoots();
    const since = performance.now() - milliseconds;
    for (const field of queryAllRoots('input, textarea')) {
      if ((lastTypedAt.get(field) ?? -Infinity) >= since) secrets.markAsPassword(field);
    }
  }

  /** Lists what screenshots and DOM files must not show. It throws if a mask is not a valid selector. */
  function concealed() {
    findShadowRoots();
    const fields = /** @type {HTMLInputElement[]} */ (queryAllRoots('input, textarea'));
    for (const field of fields) {
      if (field.type === 'password') secrets.markAsPassword(field);
    }
    const filled = fields.filter(
      (field) => field.value && (secrets.isPassword(field) || field.matches(':read-write, [readonly], :disabled')),
    );
    const revealedPasswords = filled.filter((field) => secrets.wasPassword(field) && field.type !== 'password');
    return {
      isTooLarge: isPageTooLarge,
      viewport: { width: innerWidth, height: innerHeight },
      masks: [...revealedPasswords, ...masks.flatMap(queryAllRoots)].map(viewportBoxOf),
      fields: filled
        .filter(isTextField)
        .map((field) => ({
          value: field.value,
          facts: secrets.factsOf(field),
          isMasked: secrets.isMasked(field),
          identity: attributeValues(field, ['name', 'id', 'class', 'maxlength']),
        })),
    };
  }

  /** Describes the page just before a capture. Later changes are measured from this moment. */
  function survey() {
    const toConceal = concealed();
    scrollPositionsAtCapture = scrollPositions();
    isChangeReported = false;
    reportedOutlineCount = 0;
    isScrollReported = false;
    // If new text has appeared since the last survey, measure from then. Otherwise something that keeps changing, such
    // as a ticking clock, would always reset the measurement.
    const newestTextAt = flashWatcher.newestTextAt();
    const stillSince = newestTextAt > surveyedAt ? newestTextAt : changedAt;
    const stillMs = Math.round(performance.now() - stillSince);
    surveyedAt = performance.now();
    const isSecret = (/** @type {Element} */ element) => secrets.isMasked(element) || secrets.isPassword(element);
    return {
      ...appearanceOf(masks.length ? elements.filter((element) => !secrets.isMasked(element)) : elements),
      ...focusAndSelection(isSecret),
      ...toConceal,
      isLoading: document.readyState === 'loading',
      outline: outline.current(),
      stillMs: changedAt ? stillMs : 0,
    };
  }

  /**
   * Sends a message to the recorder.
   * @param {object} message
   */
  function report(message) {
    world[binding]?.(JSON.stringify(message));
  }

  /**
   * Reports text that appeared and disappeared by itself, unless it is masked.
   * @param {string} text
   * @param {number} shownMs
   * @param {Element} element
   * @param {number | undefined} outlineWhenShown
   */
  function reportFlash(text, shownMs, element, outlineWhenShown) {
    if (!secrets.isMasked(element)) report({ event: 'flash', values: [text], shownMs, outline: outlineWhenShown });
  }

  /** Notes that the page has changed. */
  function noteChange() {
    changedAt = performance.now();
    if (!isChangeReported) report({ event: 'changed' });
    isChangeReported = true;
  }

  /** Marks the rest of the present task as the page's reaction to a client's input. */
  function beginReaction() {
    if (isReacting) return;
    isReacting = true;
    isMotionReported = false;
    setTimeout(() => (isReacting = false));
  }

  /**
   * Updates the outline, and reports it if it has changed or if the page has moved something within it.
   * @param {MutationRecord[]} records
   */
  function followOutline(records) {
    const previous = outline.current();
    outline.update(records);
    const isReaction = isReacting || isInClientScript;
    const hasChanged = outline.current() !== previous;
    const hasMoved = !isReaction && !isMotionReported && records.some(({ attributeName }) => MOVING_ATTRIBUTES.has(attributeName));
    if (hasChanged || isReaction) isMotionReported = false;
    else isMotionReported ||= hasMoved;
    if (!(hasChanged || hasMoved) || reportedOutlineCount >= MAX_REPORTED_OUTLINES) return;
    reportedOutlineCount++;
    report({ event: 'outline', outline: outline.current(), isReaction });
  }

  /**
   * Handles a batch of changes to the DOM.
   * @param {MutationRecord[]} records
   */
  function onMutations(records) {
    for (const record of records) {
      if (record.attributeName === 'type' && record.oldValue === 'password') secrets.markAsPassword(record.target);
    }
    // `document.open()` removes every listener.
    if (listeningOn !== document.documentElement) listen(window);
    if (records.every(leavesPageAsItWas)) {
      // A text that replaces its like is another node, which the outline must know of.
      outline.update(records);
      return;
    }
    flashWatcher.notice(records);
    aim.pageChanged();
    if (isInClientScript && !isScriptExplained) {
      isScriptExplained = true;
      report({ event: 'mutation', isFromClientScript: true });
    }
    followOutline(records);
    noteChange();
  }

  /**
   * Handles any of the `OBSERVED_EVENTS`.
   * @param {Event} event
   */
  function onEvent(event) {
    if (handledEvents.has(event)) return;
    handledEvents.add(event);
    if (isIdleInput(event)) return;

    const { type, isTrusted } = event;
    // The browser also fires these three for what the page's own code does.
    if (isTrusted && !['focusin', 'scroll', 'scrollend'].includes(type)) beginReaction();
    if (type === 'scrollend') {
      const scroller = event.target instanceof Element ? event.target : document.documentElement;
      report({ event: type, isTrusted, draft: aim.locate(scroller) });
      return;
    }
    if (type === 'scroll' && !isScrollReported) {
      report({ event: 'scroll' });
      isScrollReported = true;
    }
    if (type !== 'pointerover') noteChange();
    if (type !== 'focusin') flashWatcher.forget();

    const path = event.composedPath().filter((target) => target instanceof Element);
    if (type === 'focusin') {
      // What the page changes as an element gets the focus belongs to the action on that element.
      isScriptExplained ||= isPreparation;
      report({ event: type, isTrusted: true, draft: path[0] && aim.locate(path[0]) });
      return;
    }
    // A real click has been reported already, by its pointer or key events.
    const isRealClick = type === 'click' && isTrusted;
    if (!path.length || type === 'scroll' || isRealClick) return;

    // One scripted action fires several events, and the page's handlers may fire more. Only the first makes a step.
    const isFromClientScript = isInClientScript && !isScriptExplained;
    if (type === 'click' || type === 'input' || (type === 'change' && path[0] instanceof HTMLSelectElement)) isScriptExplained = true;
    const action = {
      event: type,
      isTrusted,
      isFromClientScript,
      element: describeTarget(path, secrets, locating()),
      ...aim.of(event, path),
    };
    if (type === 'input' || type === 'change') reportNewValue(action, path[0]);
    else report(action);
  }

  /**
   * Reports an `input` or `change` event together with what was chosen, uploaded or typed.
   * @param {{ event: string }} action
   * @param {Element} target
   */
  function reportNewValue(action, target) {
    if (target instanceof HTMLSelectElement) {
      const labels = [...target.selectedOptions].map((option) => collapseSpaces(option.label));
      report({ ...action, event: 'select', values: labels });
      return;
    }
    const field = /** @type {HTMLInputElement} */ (target);
    if (field.files) {
      const fileNames = [...field.files].map((file) => file.name);
      report({ ...action, event: 'upload', values: fileNames });
      return;
    }
    if (action.event !== 'input' || field.type === 'checkbox' || field.type === 'radio') return;

    lastTypedAt.set(field, performance.now());
    // An editable element that is not a form field has no `value`.
    const typed = String(field.value ?? field.textContent).slice(0, MAX_REPORTED_VALUE);
    const values = [field.value === undefined ? '' : typed];
    // Searching the page is too slow to do for every key in every field.
    const mayBePassword = secrets.isPassword(field) || /password/.test(field.autocomplete ?? '');
    report({ ...action, values, typed, isWordOfPage: mayBePassword && secrets.isWordOfPage(field) });
  }

  /**
   * Recognises an `input` event that a component sends to its own field only to trigger a re-render, when nothing was
   * typed. It also remembers the field's value for the next call.
   * @param {Event} event
   */
  function isIdleInput(event) {
    const field = event.composedPath()[0];
    if (event.type !== 'input' || !(field instanceof HTMLInputElement)) return false;
    const isUnchanged = field.value === (lastValues.get(field) ?? field.defaultValue);
    lastValues.set(field, field.value);
    return isUnchanged && !event.isTrusted && !event.bubbles;
  }

  /**
   * Watches for every change to the DOM under `root`.
   * @param {Node} root
   */
  function watchMutations(root) {
    mutations.observe(root, {
      subtree: true,
      childList: true,
      characterData: true,
      characterDataOldValue: true,
      attributes: true,
      attributeOldValue: true,
    });
  }

  /**
   * Listens for actions on the window or on a shadow root.
   * @param {EventTarget} target
   */
  function listen(target) {
    listeningOn = document.documentElement;
    for (const type of OBSERVED_EVENTS) target.addEventListener(type, onEvent, { capture: true, passive: true });
    target.addEventListener('resize', noteChange);
  }

  /** @param {ShadowRoot} root */
  function watchShadowRoot(root) {
    watchMutations(root);
    // `change` and `scroll` events do not leave a shadow root.
    listen(root);
  }

  /** Brings `roots` and `elements` up to date, and starts to observe the shadow roots that are new. */
  function findShadowRoots() {
    const known = roots;
    roots = new Set([document]);
    // The count of the document's own elements usually decides, and costs no walk through them.
    isPageTooLarge = isTooLarge(document.getElementsByTagName('*'));
    if (!isPageTooLarge) {
      elements = allElements();
      isPageTooLarge = isTooLarge(elements);
    }
    if (isPageTooLarge) elements = elementsInView();

    for (const { shadowRoot } of elements) {
      if (!shadowRoot) continue;
      roots.add(shadowRoot);
      if (known.has(shadowRoot)) continue;
      watchShadowRoot(shadowRoot);
      outline.visit(shadowRoot);
    }
  }

  /**
   * Finds the matching elements in the document and in its known shadow roots.
   * @param {string} selector
   */
  function queryAllRoots(selector) {
    return [...roots].flatMap((root) => [...root.querySelectorAll(selector)]);
  }

  /** Serialises the offsets of the last survey's scrolled elements as one string, which is easy to compare. */
  function scrollPositions() {
    const scrolled = elements.filter((element) => element.scrollTop || element.scrollLeft);
    return scrolled.map((element) => [element.scrollLeft, element.scrollTop]).join();
  }
}

/**
 * Keeps track of which elements are masked, and which fields may contain a secret.
 * @param {string[]} masks selectors of what screenshots must not show
 * @param {() => Locating} locating
 */
function secretTracker(masks, locating) {
  /**
   * These fields have been password fields, even if a toggle has since revealed their text.
   * @type {WeakSet<Node>}
   */
  const passwordFields = new WeakSet();

  /**
   * Treats a field as a password field from here on, whatever its type becomes.
   * @param {Node} field
   */
  function markAsPassword(field) {
    passwordFields.add(field);
  }

  /**
   * Says whether `markAsPassword` has been called for a field.
   * @param {Element} field
   */
  function wasPassword(field) {
    return passwordFields.has(field);
  }

  /**
   * Says whether a field is a password field, or has ever been seen to be one.
   * @param {Element} field
   */
  function isPassword(field) {
    return wasPassword(field) || field.matches('input[type=password]');
  }

  /**
   * Says whether a mask covers the element or one of its ancestors.
   * @param {Element} element
   */
  function isMasked(element) {
    try {
      return masks.some((selector) => element.closest(selector));
    } catch {
      // An invalid mask hides everything, and each capture reports it as a gap. Throwing would add an error to the page's console.
      return true;
    }
  }

  /**
   * Gathers the facts from which the recorder judges whether a field is secret. See `FieldFacts` in
   * `store/redact/fields.rs`.
   * @param {Element} field
   */
  function factsOf(field) {
    const attributes = ['type', 'role', 'autocomplete', 'name', 'id'].map((name) => [name, field.getAttribute(name) ?? '']);
    const label = locating().reportedNameOf(field);
    return { ...Object.fromEntries(attributes), label, wasPassword: wasPassword(field), group: groupOf(field) };
  }

  /**
   * Describes the row of small inputs that together hold one code or number, if the field is one of them.
   * @param {Element} field
   */
  function groupOf(field) {
    const group = boxesAround(field);
    if (!group) return undefined;
    const { boxes, container } = group;
    const attributes = boxes.flatMap((box) => attributeValues(box, ['name', 'id', 'autocomplete']));
    const fieldset = container.closest('fieldset, [role=group]') ?? container;
    const headings = [fieldset.querySelector('legend, label')?.textContent, fieldset.getAttribute('aria-label')];
    const headingNames = headings.map((heading) => collapseSpaces(heading).slice(0, MAX_REPORTED_NAME));
    return {
      value: boxes.map((box) => box.value).join(''),
      names: [...attributes, ...boxes.map(locating().reportedNameOf), ...headingNames].filter(Boolean),
      hasPassword: boxes.some(isPassword),
    };
  }

  /**
   * Says whether a password is a plain word, such as "admin", that also occurs in the page's URL, markup or other
   * fields. Redacting such a word everywhere would remove ordinary text.
   * @param {HTMLInputElement} field
   */
  function isWordOfPage(field) {
    if (!/^[a-z]{4,}$/i.test(field.value)) return false;
    const otherFields = [...document.querySelectorAll('input')].filter((other) => !isPassword(other));
    const pageText = [location.href, document.documentElement.outerHTML, ...otherFields.map((other) => other.value)].join();
    return pageText.toLowerCase().includes(field.value.toLowerCase());
  }

  return { markAsPassword, wasPassword, isPassword, isMasked, factsOf, isWordOfPage };
}

/**
 * Starts to watch frames load. It returns a function that says whether a frame, a font or an image is still loading.
 */
function resourceWatcher() {
  /**
   * The time at which each frame was first seen, or 0 once it has loaded. Frames are watched from outside, because one
   * in another process reports nothing until the recorder has attached to it.
   * @type {WeakMap<EventTarget, number>}
   */
  const loadingSince = new WeakMap();
  document.addEventListener('load', onLoad, { capture: true });

  // A `srcdoc` frame makes no request that a capture could wait for, so it counts as pending until it has been painted.
  let isAwaitingPaint = location.href === 'about:srcdoc';
  if (isAwaitingPaint) {
    addEventListener('load', () => requestAnimationFrame(() => requestAnimationFrame(stopAwaitingPaint)));
    // A frame that is off screen is never painted.
    setTimeout(stopAwaitingPaint, MAX_FRAME_WAIT_MS / 2);
  }

  function stopAwaitingPaint() {
    isAwaitingPaint = false;
  }

  /**
   * Notes that a frame has loaded.
   * @param {Event} event
   */
  function onLoad({ target }) {
    if (target instanceof HTMLIFrameElement) loadingSince.set(target, 0);
  }

  /**
   * Says whether a visible frame is still loading, and has not yet been waited for too long.
   * @param {Element} frame
   */
  function isFrameAwaited(frame) {
    if (!loadingSince.has(frame)) loadingSince.set(frame, performance.now());
    const since = loadingSince.get(frame);
    if (!since) return false;
    return performance.now() < since + MAX_FRAME_WAIT_MS && frame.checkVisibility();
  }

  /**
   * Says whether an image is still loading. A lazy image counts only while it is in view.
   * @param {HTMLImageElement} image
   */
  function isImageAwaited(image) {
    if (image.complete) return false;
    const { top, bottom, width } = image.getBoundingClientRect();
    const isInView = width > 0 && bottom >= 0 && top <= innerHeight;
    return image.loading !== 'lazy' || isInView;
  }

  return function pendingResource() {
    if (isAwaitingPaint || [...document.querySelectorAll('iframe[srcdoc]')].some(isFrameAwaited)) return { what: 'a frame' };
    if (document.fonts.status === 'loading') return { what: 'fonts' };
    if ([...document.images].some(isImageAwaited)) return { what: 'images' };
    return undefined;
  };
}

/**
 * Recognises a write of what was there already, such as a page makes each time that it polls for the same answer.
 * @param {MutationRecord} record
 */
function leavesPageAsItWas({ type, target, oldValue, attributeName, attributeNamespace, addedNodes, removedNodes }) {
  if (type === 'characterData') return target.nodeValue === oldValue;
  if (type === 'attributes') return /** @type {Element} */ (target).getAttributeNS(attributeNamespace, attributeName ?? '') === oldValue;
  const [added, removed] = [addedNodes[0], removedNodes[0]];
  const isOneForOne = addedNodes.length === 1 && removedNodes.length === 1;
  return isOneForOne && added instanceof Text && removed instanceof Text && added !== removed && added.data === removed.data;
}

/** Lists the elements of the document and of its open shadow roots. */
function allElements() {
  const elements = [...document.querySelectorAll('*')];
  // The loop also visits the elements that are added while it runs.
  for (const { shadowRoot } of elements) {
    for (const inner of shadowRoot?.querySelectorAll('*') ?? []) elements.push(inner);
  }
  return elements;
}

/** Resolves once the page has drawn, and has then finished the tasks that it had queued. */
function nextDrawnFrame() {
  return new Promise((resolve) => {
    if (document.hidden) setTimeout(resolve);
    else requestAnimationFrame(() => setTimeout(resolve));
  });
}

/**
 * Describes the element that an action touched, for the label of its step.
 * @param {Element[]} path from the event's target outwards, through shadow roots
 * @param {ReturnType<typeof secretTracker>} secrets
 * @param {Locating} locating
 */
function describeTarget(path, secrets, { kindWordOf, reportedNameOf }) {
  const control = path.find((element) => element.matches(CONTROL_SELECTOR));
  // A match with a lot of text is a container, such as a landmark or a scroller, and would be a poor name for the
  // target.
  const isNamable = control && (isEditableField(control) || (control.textContent ?? '').length <= MAX_REPORTED_NAME);
  const element = /** @type {any} */ (isNamable ? control : path[0]);
  if (element.matches('html, body') && !element.isContentEditable) return { role: 'page', name: '', box: null };
  if (element.type === 'password') secrets.markAsPassword(element);

  const isEditable = isEditableField(element);
  const isMasked = secrets.isMasked(element);
  // A field is named by its label, but any other element is named by the very text that a mask hides.
  const isNameSecret = isMasked && !isEditable;
  const root = element.getRootNode();
  const nameOfComponent = () => (root instanceof ShadowRoot ? reportedNameOf(root.host) : '');
  return {
    role: kindWordOf(element),
    name: isNameSecret ? '' : reportedNameOf(element) || nameOfComponent(),
    box: viewportBoxOf(element),
    isField: isEditable,
    isMasked,
    field: isEditable ? secrets.factsOf(element) : undefined,
  };
}

/**
 * Says whether a field's value is text that a user enters.
 * @param {HTMLInputElement} field
 */
function isTextField(field) {
  return !/^(checkbox|radio|submit|button|reset|hidden)$/.test(field.type);
}

/**
 * Reads several attributes, with an empty string for each that is missing.
 * @param {Element} element
 * @param {string[]} names
 */
function attributeValues(element, names) {
  return names.map((name) => element.getAttribute(name) ?? '');
}

/**
 * Measures an element's box in the viewport, as plain data.
 * @param {Element} element
 */
function viewportBoxOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x, y, width, height };
}
