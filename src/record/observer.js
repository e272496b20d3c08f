/* exported observe */
/* global aims, appearance, flashes */

/**
 * Runs in an isolated world of every frame, where the page can neither see nor alter it. It tells the
 * recorder which element each action touched, and whether anything has changed since the last capture.
 * @param {string} binding the name of the function that reaches the recorder
 * @param {string[]} masks selectors of what screenshots must not show
 * @param {() => Locating} makeLocating
 */
function observe(binding, masks, makeLocating) {
  const MAX_TEXT = 200;
  const MAX_VALUE = 4096;
  const MAX_FRAME_WAIT = 1500;
  const CONTROLS =
    'button, a[href], input, select, textarea, summary, label, [onclick], [tabindex], [contenteditable], ' +
    '[role]:not([role=presentation], [role=none])';
  /** @type {Record<string, string>} */
  const ROLES = {
    a: 'link',
    summary: 'button',
    submit: 'button',
    reset: 'button',
    image: 'button',
    img: 'image',
    button: 'button',
    checkbox: 'checkbox',
    radio: 'radio',
    range: 'slider',
    file: 'file field',
    select: 'list',
    textarea: 'field',
    li: 'item',
    h1: 'heading',
    h2: 'heading',
    h3: 'heading',
    h4: 'heading',
    td: 'cell',
    p: 'text',
    span: 'text',
  };
  const world = /** @type {any} */ (globalThis);
  if (Object.hasOwn(world, 'webwitnessObserver')) return;
  const report = (/** @type {object} */ seenEvent) => world[binding]?.(JSON.stringify(seenEvent));

  /**
   * Fields that have held a password, even if a toggle now shows it.
   * @type {WeakSet<Node>}
   */
  const passwords = new WeakSet();
  /** @type {WeakMap<Node, number>} */
  const lastTyped = new WeakMap();
  /** @type {Set<Document | ShadowRoot>} */
  let roots = new Set([document]);
  let isClean = false;
  let hasChangedSinceLook = false;
  let isScrollReported = false;
  let scrolledTo = '';
  let [changedAt, surveyedAt] = [0, 0];
  /** @type {Element | null} */
  let listeningOn = null;

  function changed() {
    changedAt = performance.now();
    if (isClean) report({ event: 'changed' });
    [isClean, hasChangedSinceLook] = [false, true];
  }

  /** @type {Locating | undefined} */
  let locating;
  const aim = aims(() => (locating ??= makeLocating()));
  const appearanceOf = appearance();
  const passing = flashes((text, shownMs, element) => isMasked(element) || report({ event: 'flash', values: [text], shownMs }));

  const mutations = new MutationObserver((records) => {
    for (const record of records) {
      if (record.attributeName === 'type' && record.oldValue === 'password') passwords.add(record.target);
    }
    // `document.open()` removes every listener.
    if (listeningOn !== document.documentElement) listen(window);
    passing.notice(records);
    aim.pageChanged();
    changed();
  });
  const watch = (/** @type {Node} */ root) =>
    mutations.observe(root, { subtree: true, childList: true, characterData: true, attributes: true, attributeOldValue: true });

  const tidy = (/** @type {string | null | undefined} */ text) =>
    (text ?? '')
      .slice(0, 20 * MAX_TEXT)
      .replace(/\s+/g, ' ')
      .trim();
  const isField = (/** @type {any} */ element) => element.isContentEditable || element.matches('input, textarea, select');

  /**
   * A label's own words, without those of a control inside it.
   * @param {Node} node
   * @returns {string}
   */
  function wordsOf(node) {
    if (node instanceof Element && node.matches('select, textarea, script, style')) return '';
    return node instanceof Text ? node.data : [...node.childNodes].map(wordsOf).join('');
  }

  /** @param {any} element */
  function nameOf(element) {
    const attribute = (/** @type {string} */ name) => element.getAttribute(name);
    const textOf = (/** @type {string} */ id) => element.getRootNode().getElementById?.(id)?.textContent ?? '';
    const sources = [
      () => attribute('aria-labelledby')?.split(' ').map(textOf).join(' '),
      () => attribute('aria-label'),
      () => element.labels?.[0] && tidy(wordsOf(element.labels[0])).replace(/[ :*]+$/, ''),
      () => element.matches('input:is([type=submit], [type=button], [type=reset])') && element.value,
      () => !isField(element) && (element.innerText ?? element.textContent),
      () => attribute('alt') ?? element.querySelector('img[alt]')?.alt,
      ...['title', 'placeholder', 'name', 'data-testid', 'id'].map((name) => () => attribute(name)),
    ];
    for (const source of sources) {
      const name = tidy(source() || '');
      if (name) return name.slice(0, MAX_TEXT);
    }
    return '';
  }

  /** @param {Element} element */
  function boxOf(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    return { x, y, width, height };
  }

  const isMasked = (/** @type {Element} */ element) => masks.some((selector) => element.closest(selector));

  /** @param {Element[]} path from the event's target outwards, through shadow roots */
  function describe(path) {
    const control = path.find((element) => element.matches(CONTROLS));
    // A landmark or a scroller round the target says nothing about it.
    const isNamable = control && (isField(control) || (control.textContent ?? '').length <= MAX_TEXT);
    const element = /** @type {any} */ (isNamable ? control : path[0]);
    if (element.matches('html, body') && !element.isContentEditable) return { role: 'page', name: '', box: null };
    const kind = element instanceof HTMLInputElement ? (ROLES[element.type] ?? 'field') : ROLES[element.localName];
    // A combobox says `new-password` only to keep the browser's suggestions off its own list.
    const purpose = element.matches('[role=combobox][autocomplete=new-password]') ? '' : (element.getAttribute('autocomplete') ?? '');
    if (element.type === 'password' || /password/.test(purpose)) passwords.add(element);
    const slotted = () => (element.getRootNode() instanceof ShadowRoot ? nameOf(element.getRootNode().host) : '');
    return {
      role: element.getAttribute('role')?.replace(/^(presentation|none)$/, '') || kind || element.localName,
      name: !isField(element) && isMasked(element) ? '' : nameOf(element) || slotted(),
      box: boxOf(element),
      isField: isField(element),
      isPassword: passwords.has(element),
      isMasked: isMasked(element),
      identifiers: [element.getAttribute('name') ?? '', element.getAttribute('id') ?? '', purpose],
    };
  }

  /**
   * Events reach both the window and the shadow roots on their way.
   * @type {WeakSet<Event>}
   */
  const seen = new WeakSet();

  /** @param {Event} event */
  function notice(event) {
    if (seen.has(event)) return;
    seen.add(event);
    const { type, isTrusted } = event;
    if (type === 'scrollend') {
      const scroller = event.target instanceof Element ? event.target : document.documentElement;
      return report({ event: type, isTrusted, draft: aim.locate(scroller) });
    }
    if (type === 'scroll' && !isScrollReported) report({ event: 'scroll' });
    isScrollReported ||= type === 'scroll';
    if (type !== 'pointerover') changed();
    if (type !== 'focusin') passing.forget();
    const path = event.composedPath().filter((target) => target instanceof Element);
    if (type === 'focusin') report({ event: type, isTrusted: true, draft: path[0] && aim.locate(path[0]) });
    if (!path.length || ['scroll', 'focusin'].includes(type) || (type === 'click' && isTrusted)) return;
    const seenEvent = { event: type, isTrusted, element: describe(path), ...aim.of(event, path) };
    if (type !== 'input' && type !== 'change') return report(seenEvent);
    if (path[0] instanceof HTMLSelectElement) {
      return report({ ...seenEvent, event: 'select', values: [...path[0].selectedOptions].map((option) => tidy(option.label)) });
    }
    const field = /** @type {HTMLInputElement} */ (path[0]);
    if (field.files) return report({ ...seenEvent, event: 'upload', values: [...field.files].map((file) => file.name) });
    if (type === 'input' && field.type !== 'checkbox' && field.type !== 'radio') {
      lastTyped.set(field, performance.now());
      report({ ...seenEvent, values: [String(field.value ?? '').slice(0, MAX_VALUE)] });
    }
  }

  /** @param {EventTarget} target */
  function listen(target) {
    listeningOn = document.documentElement;
    const types = [
      'pointerover',
      'pointerdown',
      'pointerup',
      'drop',
      'click',
      'keydown',
      'beforeinput',
      'input',
      'change',
      'focusin',
      'scroll',
      'scrollend',
    ];
    for (const type of types) target.addEventListener(type, notice, { capture: true, passive: true });
    target.addEventListener('resize', changed);
  }

  function findShadowRoots() {
    const known = roots;
    roots = new Set([document]);
    for (const root of roots) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
      while (walker.nextNode()) roots.add(/** @type {Element} */ (walker.currentNode).shadowRoot ?? root);
      if (known.has(root)) continue;
      watch(root);
      // `change` and `scroll` do not leave a shadow root.
      listen(root);
    }
  }

  const all = (/** @type {string} */ selector) => [...roots].flatMap((root) => [...root.querySelectorAll(selector)]);

  function scrollPositions() {
    return all('*')
      .filter((element) => element.scrollTop || element.scrollLeft)
      .map((element) => [element.scrollLeft, element.scrollTop])
      .join();
  }

  function isAwaited(/** @type {HTMLImageElement} */ image) {
    const { top, bottom, width } = image.getBoundingClientRect();
    return image.loading !== 'lazy' || (width > 0 && bottom >= 0 && top <= innerHeight);
  }

  /**
   * When each frame was first seen, or 0 once it has loaded. One in another process says nothing until it is attached.
   * @type {WeakMap<EventTarget, number>}
   */
  const frames = new WeakMap();
  document.addEventListener('load', ({ target }) => target instanceof HTMLIFrameElement && frames.set(target, 0), { capture: true });

  function isLoading(/** @type {Element} */ frame) {
    if (!frames.has(frame)) frames.set(frame, performance.now());
    const since = frames.get(frame);
    return !!since && performance.now() < since + MAX_FRAME_WAIT && frame.checkVisibility();
  }

  // A frame that is off screen is never drawn.
  let isAwaitingPaint = location.href === 'about:srcdoc';
  if (isAwaitingPaint) {
    const painted = () => (isAwaitingPaint = false);
    addEventListener('load', () => requestAnimationFrame(() => requestAnimationFrame(painted)));
    setTimeout(painted, MAX_FRAME_WAIT / 2);
  }

  world.webwitnessObserver = {
    /** Lets the page draw, and then finish the tasks that it has queued. */
    nextFrame: () =>
      new Promise((resolve) => {
        if (document.hidden) setTimeout(resolve);
        else requestAnimationFrame(() => setTimeout(resolve));
      }),
    /** @param {Look} look */
    pending(look) {
      if (document.readyState === 'loading') return { what: 'the document' };
      if (look === 'confirming' && hasChangedSinceLook) return { what: "the page's own script" };
      hasChangedSinceLook = false;
      // Laying the page out starts on its fonts, and has the next frame find what is now under the pointer.
      document.documentElement?.getBoundingClientRect();
      if (isAwaitingPaint || [...document.querySelectorAll('iframe[srcdoc]')].some(isLoading)) return { what: 'a frame' };
      if (document.fonts.status === 'loading') return { what: 'fonts' };
      return [...document.images].some((image) => !image.complete && isAwaited(image)) ? { what: 'images' } : undefined;
    },
    locate: aim.locate,
    /** Since the last capture. A scroll event would come only with the next frame. */
    hasScrolled: () => scrollPositions() !== scrolledTo,
    /** Takes the fields that were typed in lately for passwords. @param {number} milliseconds */
    concealTyped(milliseconds) {
      findShadowRoots();
      const since = performance.now() - milliseconds;
      for (const field of all('input, textarea')) if ((lastTyped.get(field) ?? -Infinity) >= since) passwords.add(field);
    },
    /** Called just before a capture. Throws if a mask is no selector. */
    survey() {
      findShadowRoots();
      passing.notice(mutations.takeRecords());
      [isClean, isScrollReported, scrolledTo] = [true, false, scrollPositions()];
      // New words count for more than a clock that ticks on after them.
      const stillMs = Math.round(performance.now() - (passing.lastCame() > surveyedAt ? passing.lastCame() : changedAt));
      surveyedAt = performance.now();
      const fields = /** @type {HTMLInputElement[]} */ (all('input, textarea'));
      for (const field of fields) if (field.type === 'password') passwords.add(field);
      const revealed = fields.filter((field) => passwords.has(field) && field.type !== 'password' && field.value);
      return {
        ...appearanceOf(all('*').filter((element) => !isMasked(element))),
        stillMs: changedAt ? stillMs : 0,
        viewport: { width: innerWidth, height: innerHeight },
        masks: [...revealed, ...masks.flatMap(all)].map(boxOf),
        labelled: fields
          .filter((field) => field.value && field.matches(':read-write, [readonly]'))
          .map((field) => [nameOf(field), field.value]),
        secrets: [...revealed, ...fields.filter(isMasked)].map((field) => field.value),
      };
    },
  };
  watch(document);
  listen(window);
}
