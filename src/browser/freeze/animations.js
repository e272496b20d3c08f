/* global replaceFunction */
/* exported stillAnimations */

/**
 * Short animations are finished, with their end events. The rest are posed for a screenshot and
 * then go on, since a page may be counting on their length.
 * @param {FrozenClock} clock
 */
function stillAnimations(clock) {
  const SHORT_MS = 1500;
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
  /** @type {{ animation: Animation, time: number, rate: number, posedAt: number, since: number }[]} */
  let posed = [];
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

  const length = (/** @type {Animation} */ animation) => Number(animation.effect?.getComputedTiming().endTime ?? 0);

  return {
    finishShort() {
      const short = rounds < MAX_ROUNDS ? running().filter((animation) => length(animation) <= SHORT_MS) : [];
      for (const animation of short) animation.finish();
      rounds += short.length ? 1 : 0;
      return short.length > 0;
    },
    pose() {
      rounds = 0;
      if (!caret || !document.adoptedStyleSheets.includes(caret)) {
        caret = new CSSStyleSheet();
        caret.replaceSync(':where(:root) { caret-animation: manual }');
        document.adoptedStyleSheets.push(caret);
      }
      // Unlike pause(), a rate of 0 does not take control away from `animation-play-state`.
      for (const animation of running()) {
        const end = length(animation);
        const [time, rate] = [Number(animation.currentTime), animation.playbackRate];
        animation.playbackRate = 0;
        animation.currentTime = end === Infinity ? 0 : rate < 0 ? 0.01 : end - 0.01;
        posed.push({ animation, time, rate, posedAt: Number(animation.currentTime), since: clock.realNow() });
      }
    },
    resume() {
      for (const { animation, time, rate, posedAt, since } of posed) {
        if (animation.currentTime === posedAt) animation.currentTime = time + (clock.realNow() - since) * rate;
        if (animation.playbackRate === 0) animation.playbackRate = rate;
      }
      posed = [];
    },
  };
}
