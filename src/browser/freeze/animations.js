/* global replaceFunction */
/* exported stillAnimations */

/**
 * A brief animation that only decorates a change is finished, with its end events. Any other may be timing something,
 * and takes its time. For a screenshot it is posed by an easing that stands still, which leaves its time, its rate
 * and its events as they are.
 * @param {FrozenClock} clock
 */
function stillAnimations(clock) {
  const BRIEF_MS = 500;
  /** A longer delay is there to time something, as one that keeps a menu open is. */
  const MAX_BRIEF_DELAY_MS = 100;
  /** The longest that a capture waits for, and that a mark does. */
  const [SHORT_MS, LEISURELY_MS] = [600, 1000];
  /** End events may start new animations for ever. */
  const MAX_ROUNDS = 8;

  /** @type {Set<WeakRef<ShadowRoot>>} */
  const shadows = new Set();
  replaceFunction(Element.prototype, 'attachShadow', (attach, host, args) => {
    const root = attach.apply(host, args);
    shadows.add(new WeakRef(root));
    return root;
  });
  /** @type {CSSStyleSheet | undefined} */
  let caret;
  /** @type {Map<AnimationEffect, { easing?: string, pose: string }>} */
  const posed = new Map();
  let rounds = 0;

  // Libraries start an animation "now" by the page's clock, which its timeline does not share.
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

  /** Those that time drives, not scrolling. */
  function running() {
    /** @type {Set<Document | ShadowRoot>} */
    const roots = new Set([document]);
    for (const shadow of shadows) {
      const root = shadow.deref();
      if (!root) shadows.delete(shadow);
      else if (root.isConnected) roots.add(root);
    }
    // Declarative shadow roots are never attached by a call.
    for (const root of roots) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
      while (walker.nextNode()) roots.add(/** @type {Element} */ (walker.currentNode).shadowRoot ?? root);
    }
    return [...roots]
      .flatMap((root) => root.getAnimations())
      .filter((it) => it.playState === 'running' && it.playbackRate !== 0 && it.timeline instanceof DocumentTimeline);
  }

  /** @type {WeakMap<EventTarget, number>} */
  const starts = new WeakMap();
  for (const kind of ['animation', 'transition']) {
    addEventListener(`${kind}start`, ({ target }) => target && starts.set(target, clock.now()), true);
    addEventListener(
      `${kind}end`,
      (event) => {
        const start = event.target && starts.get(event.target);
        if (start) clock.offer(start + Math.round(/** @type {AnimationEvent} */ (event).elapsedTime * 1000));
      },
      true,
    );
  }

  const length = (/** @type {Animation} */ animation) => Number(animation.effect?.getComputedTiming().endTime ?? 0);
  const isBrief = (/** @type {Animation} */ animation) =>
    length(animation) <= BRIEF_MS * Math.abs(animation.playbackRate) && (animation.effect?.getTiming().delay ?? 0) <= MAX_BRIEF_DELAY_MS;

  /**
   * The progress at which it is shown: its end, or its start if it has none. One that shows something for a while and
   * takes it away is shown at that.
   * @param {Animation} animation
   * @param {KeyframeEffect} effect
   */
  function poseOf(animation, effect) {
    if (length(animation) === Infinity) return 0;
    const { direction = '', iterations = 1 } = effect.getTiming();
    const turns = [direction.endsWith('reverse'), direction.startsWith('alternate') && iterations % 2 === 0, animation.playbackRate < 0];
    const end = turns.filter(Boolean).length % 2 ? 0 : 1;
    const frames = effect.getKeyframes();
    const [first, last] = end ? [frames[0], frames.at(-1)] : [frames.at(-1), frames[0]];
    if (length(animation) <= SHORT_MS || !first || !last) return end;
    const looks = (/** @type {ComputedKeyframe} */ frame) => JSON.stringify({ ...frame, offset: 0, computedOffset: 0, easing: 0 });
    const opacity = (/** @type {ComputedKeyframe} */ frame) => (frame.visibility === 'hidden' ? 0 : Number(frame.opacity ?? 1));
    if (opacity(last) === 0) return frames.reduce((best, frame) => (opacity(frame) > opacity(best) ? frame : best), last).computedOffset;
    const rest = frames.find((frame, at) => at > 0 && looks(frame) === looks(frames[at - 1]) && looks(frame) !== looks(last));
    return rest && looks(first) === looks(last) ? rest.computedOffset : end;
  }

  function resume() {
    for (const [effect, { easing, pose }] of posed) if (effect.getTiming().easing === pose) effect.updateTiming({ easing });
    posed.clear();
  }

  return {
    /**
     * In how long an animation that is worth waiting for ends.
     * @param {Look} look
     * @param {boolean} isLeisurely
     */
    dueIn(look, isLeisurely) {
      const all = running();
      const brief = rounds < MAX_ROUNDS ? all.filter(isBrief) : [];
      for (const animation of brief) animation.finish();
      rounds += brief.length ? 1 : 0;
      if (look === 'full' && brief.length) return 0;
      if (look === 'confirming' && all.some(({ effect }) => effect && !posed.has(effect))) return 0;
      const awaited = all.filter((it) => !isBrief(it) && length(it) <= (isLeisurely ? LEISURELY_MS : SHORT_MS));
      return awaited.reduce((first, it) => Math.min(first, length(it) - Number(it.currentTime)), Infinity);
    },
    pose() {
      resume();
      rounds = 0;
      if (!caret || !document.adoptedStyleSheets.includes(caret)) {
        caret = new CSSStyleSheet();
        caret.replaceSync(':where(:root) { caret-animation: manual }');
        document.adoptedStyleSheets.push(caret);
      }
      for (const animation of running()) {
        const { effect } = animation;
        if (!(effect instanceof KeyframeEffect)) continue;
        const [{ easing }, progress] = [effect.getTiming(), poseOf(animation, effect)];
        effect.updateTiming({ easing: `linear(${progress}, ${progress})` });
        posed.set(effect, { easing, pose: String(effect.getTiming().easing) });
      }
    },
    resume,
  };
}
