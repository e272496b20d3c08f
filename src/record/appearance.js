/* exported appearance */

/**
 * What a DOM snapshot cannot say of a page's looks: the fonts that its text is really drawn in, and what its canvases
 * show. It asks for nothing that the page has not already loaded.
 * @returns {(elements: Element[]) => { fonts: Record<string, string>, drawings: { x: number, y: number, hash: string }[] }}
 */
function appearance() {
  const MAX_TEXTS = 3000;
  const MAX_DRAWINGS = 50;
  const SAMPLE_SIDE = 256;
  const SPECIMEN = 'Sphinx of black quartz, judge my vow 1470';
  /** What the usual aliases and generic names turn out to be. */
  const PLATFORM_FONTS = ['Liberation', 'DejaVu', 'Noto'].flatMap((maker) => [
    `${maker} Sans`,
    `${maker} Serif`,
    `${maker} Mono`,
    `${maker} Sans Mono`,
  ]);
  /** @type {Map<string, number | undefined>} */
  const widths = new Map();
  /** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
  let ruler;

  /** @param {string} families */
  function widthIn(families) {
    ruler ??= new OffscreenCanvas(1, 1).getContext('2d');
    if (ruler && !widths.has(families))
      widths.set(families, Object.assign(ruler, { font: `64px ${families}` }).measureText(SPECIMEN).width);
    return widths.get(families);
  }

  /** A missing font gives way to whichever follows it. @param {string} family */
  const isInstalled = (family) => widthIn(`${family}, monospace`) === widthIn(`${family}, serif`);
  const unquoted = (/** @type {string} */ name) => name.replace(/^"|"$/g, '');

  /** @param {string} families @param {Map<string, boolean>} webFonts whether each has loaded */
  function fontOf(families, webFonts) {
    const isUsable = (/** @type {string} */ family) => webFonts.get(unquoted(family).toLowerCase()) ?? isInstalled(family);
    const family = families.split(', ').find(isUsable) ?? 'serif';
    if (webFonts.has(unquoted(family).toLowerCase())) return unquoted(family);
    const candidates = PLATFORM_FONTS.filter((name) => !webFonts.has(name.toLowerCase()));
    return (
      candidates.find((name) => widthIn(`"${name}", monospace`) === widthIn(`${family}, monospace`) && isInstalled(`"${name}"`)) ??
      unquoted(family)
    );
  }

  /** @param {Element[]} elements */
  function fonts(elements) {
    /** @type {Map<string, boolean>} */
    const webFonts = new Map();
    for (const { family, status } of document.fonts) {
      const name = unquoted(family).toLowerCase();
      webFonts.set(name, webFonts.get(name) || status === 'loaded');
    }
    const texts = elements.filter((element) => element.lastChild instanceof Text && !element.childElementCount).slice(0, MAX_TEXTS);
    const used = new Set(texts.filter((element) => element.checkVisibility()).map((element) => getComputedStyle(element).fontFamily));
    return Object.fromEntries([...used].map((families) => [families, fontOf(families, webFonts)]));
  }

  /** Empty for one that is blank, or that another origin has drawn on. @param {HTMLCanvasElement | HTMLImageElement} picture */
  function hashOf(picture) {
    try {
      const [width, height] = [picture.width, picture.height].map((length) => Math.min(length, SAMPLE_SIDE));
      const sample = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
      if (!sample) return '';
      sample.imageSmoothingQuality = 'medium';
      sample.drawImage(picture, 0, 0, width, height);
      const pixels = new Int32Array(sample.getImageData(0, 0, width, height).data.buffer);
      return (pixels.reduce((hash, pixel) => Math.imul(hash ^ (hash >>> 15) ^ pixel, 0x01000193), 1) >>> 0).toString(16);
    } catch {
      return '';
    }
  }

  /** Other images are in the network log, with their hashes. @param {Element[]} elements */
  function drawings(elements) {
    const pictures = elements.filter((element) => element instanceof HTMLCanvasElement || element instanceof HTMLImageElement);
    const drawn = pictures.filter((picture) => picture instanceof HTMLCanvasElement || picture.currentSrc.startsWith('blob:'));
    return drawn
      .filter((picture) => picture.checkVisibility())
      .slice(0, MAX_DRAWINGS)
      .map((picture) => {
        const { x, y } = picture.getBoundingClientRect();
        return { x: x + scrollX, y: y + scrollY, hash: hashOf(picture) };
      });
  }

  return (elements) => ({ fonts: fonts(elements), drawings: drawings(elements) });
}
