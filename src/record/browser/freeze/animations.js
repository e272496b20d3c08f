/* global replaceFunction */
/* exported stillAnimations */

/**
 * Makes animations look the same in every screenshot.
 *
 * A brief animation is only decoration, so it is finished at once and fires its end events. A longer one may be timing
 * something, so it keeps running. For a screenshot it is "posed": its easing is replaced by a constant function, which
 * pins it to one frame without affecting its current time, playback rate or events.
 * @param {FrozenClock} clock
 */
function stillAnimations(clock) {
  /** An animation that ends within this time counts as brief. */
  const BRIEF_MS = 500;
  /**
   * An animation with a longer delay is not brief. The delay probably times something, such as how long a menu stays
   * open.
   */
  const MAX_BRIEF_DELAY_MS = 100;
  /** A capture waits for animations up to this long. */
  const SHORT_MS = 600;
  /** A leisurely capture, such as the one for `webwitness mark`, waits for animations up to this long. */
  const LEISURELY_MS = 1000;
  /**
   * End events may start new animations for ever, so brief ones are finished only this many times for one screenshot.
   */
  const MAX_ROUNDS = 8;
  /** A larger document is not searched for shadow roots, since that would stall it. */
  const MAX_SEARCHED_ELEMENTS = 25_000;

  /** @type {Set<WeakRef<ShadowRoot>>} */
  const shadows = new Set();
  replaceFunction(Element.prototype, 'attachShadow', (attach, host, args) => {
    const root = attach.apply(host, args);
    shadows.add(new WeakRef(root));
    return root;
  });
  /** @type {CSSStyleSheet | undefined} */
  let caretSheet;
  /**
   * For each posed effect, its original easing and the constant easing that replaced it.
   * @type {Map<AnimationEffect, { easing?: string, pose: string }>}
   */
  const posed = new Map();
  let rounds = 0;

  // Libraries set `startTime` from `performance.now()`, which is frozen, but the document's timeline runs in real time.
  // So times are converted between the two.
  const startTime = Object.getOwnPropertyDescriptor(Animation.prototype, 'startTime');
  if (clock.isFrozen && startTime?.get && startTime.set) {
    const offset = () => clock.realNow() - clock.sinceOrigin(clock.now());
    const shifted = (/** @type {unknown} */ time, /** @type {number} */ by) => (typeof time === 'number' ? time + by : time);
    Object.defineProperty(Animation.prototype, 'startTime', {
      ...startTime,
      get: new Proxy(startTime.get, { apply: (get, self) => shifted(get.call(self), -offset()) }),
      set: new Proxy(startTime.set, { apply: (set, self, [time]) => set.call(self, shifted(time, offset())) }),
    });
    replaceFunction(AnimationTimeline.prototype, 'currentTime', (get, self) => {
      const time = get.call(self);
      return typeof time === 'number' ? clock.sinceOrigin(clock.now()) : time;
    });
  }

  /** Returns the running animations, except scroll-driven ones. */
  function running() {
    /** @type {Set<Document | ShadowRoot>} */
    const roots = new Set([document]);
    for (const shadow of shadows) {
      const root = shadow.deref();
      if (!root) shadows.delete(shadow);
      else if (root.isConnected) roots.add(root);
    }
    // Declarative shadow roots do not go through `attachShadow`, so they have to be searched for.
    const isSearchable = document.getElementsByTagName('*').length <= MAX_SEARCHED_ELEMENTS;
    for (const root of isSearchable ? roots : []) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
      while (walker.nextNode()) {
        const { shadowRoot } = /** @type {Element} */ (walker.currentNode);
        if (shadowRoot) roots.add(shadowRoot);
      }
    }
    return [...roots]
      .flatMap((root) => root.getAnimations())
      .filter(
        ({ playState, playbackRate, timeline }) => playState === 'running' && playbackRate !== 0 && timeline instanceof DocumentTimeline,
      );
  }

  /**
   * When each element's last animation started, so that an end handler that reads the clock sees the right duration.
   * @type {WeakMap<EventTarget, number>}
   */
  const starts = new WeakMap();
  for (const kind of ['animation', 'transition']) {
    addEventListener(
      `${kind}start`,
      ({ target }) => {
        if (target) starts.set(target, clock.now());
      },
      true,
    );
    addEventListener(
      `${kind}end`,
      (event) => {
        const start = event.target && starts.get(event.target);
        if (start) clock.offer(start + Math.round(/** @type {AnimationEvent} */ (event).elapsedTime * 1000));
      },
      true,
    );
  }

  const endTimeOf = (/** @type {Animation} */ animation) => Number(animation.effect?.getComputedTiming().endTime ?? 0);
  const isBrief = (/** @type {Animation} */ animation) =>
    endTimeOf(animation) <= BRIEF_MS * Math.abs(animation.playbackRate) && (animation.effect?.getTiming().delay ?? 0) <= MAX_BRIEF_DELAY_MS;

  /**
   * Chooses the progress, from 0 to 1, at which to pin an animation. This is normally its end, or its start if it is
   * infinite. An animation that shows something and then hides it, such as a toast, is pinned while that is visible.
   * @param {Animation} animation
   * @param {KeyframeEffect} effect
   */
  function poseOf(animation, effect) {
    if (endTimeOf(animation) === Infinity) return 0;
    const { direction = '', iterations = 1 } = effect.getTiming();
    const reversals = [
      direction.endsWith('reverse'),
      direction.startsWith('alternate') && iterations % 2 === 0,
      animation.playbackRate < 0,
    ];
    const endsReversed = reversals.filter(Boolean).length % 2 === 1;
    const end = endsReversed ? 0 : 1;
    const frames = effect.getKeyframes();
    const first = endsReversed ? frames.at(-1) : frames[0];
    const last = endsReversed ? frames[0] : frames.at(-1);
    if (endTimeOf(animation) <= SHORT_MS || !first || !last) return end;

    // One that fades out is shown at its most opaque.
    if (opacityOf(last) === 0) {
      return frames.reduce((best, frame) => (opacityOf(frame) > opacityOf(best) ? frame : best), last).computedOffset;
    }
    // One that returns to where it began is shown where it pauses on the way.
    const pause = frames.find(
      (frame, index) => index > 0 && stylesOf(frame) === stylesOf(frames[index - 1]) && stylesOf(frame) !== stylesOf(last),
    );
    return pause && stylesOf(first) === stylesOf(last) ? pause.computedOffset : end;
  }

  /**
   * Returns a string that is equal for keyframes that set the same styles.
   * @param {ComputedKeyframe} frame
   */
  function stylesOf(frame) {
    return JSON.stringify({ ...frame, offset: 0, computedOffset: 0, easing: 0 });
  }

  /**
   * Returns a keyframe's opacity. A hidden keyframe counts as 0.
   * @param {ComputedKeyframe} frame
   */
  function opacityOf(frame) {
    return frame.visibility === 'hidden' ? 0 : Number(frame.opacity ?? 1);
  }

  /** Restores each posed effect's easing, unless the page has set another since. */
  function resume() {
    for (const [effect, { easing, pose }] of posed) {
      if (effect.getTiming().easing === pose) effect.updateTiming({ easing });
    }
    posed.clear();
  }

  return {
    /**
     * Finishes the brief animations, and returns the milliseconds until the next one that is worth waiting for ends.
     * @param {Look} look
     * @param {boolean} isLeisurely
     */
    dueIn(look, isLeisurely) {
      const all = running();
      const brief = rounds < MAX_ROUNDS ? all.filter(isBrief) : [];
      for (const animation of brief) animation.finish();
      if (brief.length) rounds++;
      if (look === 'full' && brief.length) return 0;
      if (look === 'confirming' && all.some(({ effect }) => effect && !posed.has(effect))) return 0;
      const longest = isLeisurely ? LEISURELY_MS : SHORT_MS;
      const awaited = all.filter((animation) => !isBrief(animation) && endTimeOf(animation) <= longest);
      return awaited.reduce((soonest, animation) => Math.min(soonest, endTimeOf(animation) - Number(animation.currentTime)), Infinity);
    },
    /** Pins every running animation to one frame until `resume`, and stops the caret from blinking. Says whether there are any. */
    pose() {
      resume();
      rounds = 0;
      if (!caretSheet || !document.adoptedStyleSheets.includes(caretSheet)) {
        // A blinking caret would differ from one screenshot to the next.
        caretSheet = new CSSStyleSheet();
        caretSheet.replaceSync(':where(:root) { caret-animation: manual }');
        document.adoptedStyleSheets.push(caretSheet);
      }
      for (const animation of running()) {
        const { effect } = animation;
        if (!(effect instanceof KeyframeEffect)) continue;
        const { easing } = effect.getTiming();
        const progress = poseOf(animation, effect);
        effect.updateTiming({ easing: `linear(${progress}, ${progress})` });
        posed.set(effect, { easing, pose: String(effect.getTiming().easing) });
      }
      return posed.size > 0;
    },
    resume,
  };
}
