// Collects the parts of a page's appearance that a DOM snapshot lacks: the fonts that its text is really rendered in,
// and a hash of each "drawing" (a canvas or a `blob:` image). It never causes a network request.

/** Fonts are looked up for at most this many elements. */
const MAX_FONT_ELEMENTS = 3000;
const MAX_DRAWINGS = 50;
/** A drawing is scaled down to at most this many pixels a side before it is hashed. */
const DRAWING_SAMPLE_SIDE = 256;
/** Two fonts are taken to be the same if this text is equally wide in both. */
const FONT_SPECIMEN = 'Sphinx of black quartz, judge my vow 1470';
/** The usual aliases and generic font names resolve to one of these fonts. */
const PLATFORM_FONTS = ['Liberation', 'DejaVu', 'Noto'].flatMap((maker) => [
  `${maker} Sans`,
  `${maker} Serif`,
  `${maker} Mono`,
  `${maker} Sans Mono`,
]);

/**
 * Makes a function that describes the fonts and the drawings of some elements.
 * @returns {(elements: Element[]) => { fonts: Record<string, string>, drawings: { x: number, y: number, hash: string }[] }}
 */
export function appearance() {
  const drawnFontOf = fontResolver();
  return (elements) => ({ fonts: fontsUsedBy(elements, drawnFontOf), drawings: drawingsAmong(elements) });
}

/**
 * Maps each `font-family` value that visible text uses to the font in which that text is drawn.
 * @param {Element[]} elements
 * @param {ReturnType<typeof fontResolver>} drawnFontOf
 */
function fontsUsedBy(elements, drawnFontOf) {
  /** @type {Map<string, boolean>} */
  const webFonts = new Map();
  for (const { family, status } of document.fonts) {
    const name = unquotedFamily(family).toLowerCase();
    webFonts.set(name, webFonts.get(name) || status === 'loaded');
  }
  const textElements = elements.filter((element) => element.lastChild instanceof Text && !element.childElementCount);
  const visible = textElements.slice(0, MAX_FONT_ELEMENTS).filter((element) => element.checkVisibility());
  const familyLists = new Set(visible.map((element) => getComputedStyle(element).fontFamily));
  return Object.fromEntries([...familyLists].map((families) => [families, drawnFontOf(families, webFonts)]));
}

/**
 * Makes a function that finds the font which the browser picks from a list. It works by measuring text, and caches the
 * widths.
 */
function fontResolver() {
  /** @type {Map<string, number | undefined>} */
  const widths = new Map();
  /** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
  let context;

  /**
   * Measures the specimen text in a `font-family` value.
   * @param {string} families
   */
  function widthIn(families) {
    context ??= new OffscreenCanvas(1, 1).getContext('2d');
    if (context && !widths.has(families)) {
      context.font = `64px ${families}`;
      widths.set(families, context.measureText(FONT_SPECIMEN).width);
    }
    return widths.get(families);
  }

  /**
   * Says whether a font is installed. Text in a missing font is rendered in the fallback font, so its width changes
   * when the fallback does.
   * @param {string} family
   */
  function isInstalled(family) {
    return widthIn(`${family}, monospace`) === widthIn(`${family}, serif`);
  }

  /**
   * Names the font that is drawn for a `font-family` value.
   * @param {string} families
   * @param {Map<string, boolean>} webFonts whether each web font has loaded, by its name in lower case
   */
  function drawnFontOf(families, webFonts) {
    const firstUsable = families.split(', ').find((name) => webFonts.get(unquotedFamily(name).toLowerCase()) ?? isInstalled(name));
    const family = firstUsable ?? 'serif';
    if (webFonts.has(unquotedFamily(family).toLowerCase())) return unquotedFamily(family);
    for (const name of PLATFORM_FONTS) {
      if (webFonts.has(name.toLowerCase())) continue;
      const isEquallyWide = widthIn(`"${name}", monospace`) === widthIn(`${family}, monospace`);
      if (isEquallyWide && isInstalled(`"${name}"`)) return name;
    }
    return unquotedFamily(family);
  }

  return drawnFontOf;
}

/**
 * Removes the quotes around a font's name.
 * @param {string} family
 */
function unquotedFamily(family) {
  return family.replace(/^"|"$/g, '');
}

/**
 * Returns the position and hash of each visible canvas and `blob:` image. Other images have their hashes in the network
 * log.
 * @param {Element[]} elements
 */
function drawingsAmong(elements) {
  const pictures = elements.filter((element) => element instanceof HTMLCanvasElement || element instanceof HTMLImageElement);
  const drawings = pictures.filter((picture) => picture instanceof HTMLCanvasElement || picture.currentSrc.startsWith('blob:'));
  const visible = drawings.filter((drawing) => drawing.checkVisibility());
  return visible.slice(0, MAX_DRAWINGS).map((drawing) => {
    const { x, y } = drawing.getBoundingClientRect();
    return { x: x + scrollX, y: y + scrollY, hash: pixelHashOf(drawing) };
  });
}

/**
 * Hashes a picture's pixels. The hash is empty if they cannot be read: the picture has no size, or it is tainted by
 * cross-origin data.
 * @param {HTMLCanvasElement | HTMLImageElement} picture
 */
function pixelHashOf(picture) {
  const FNV_PRIME = 0x01000193;
  try {
    const width = Math.min(picture.width, DRAWING_SAMPLE_SIDE);
    const height = Math.min(picture.height, DRAWING_SAMPLE_SIDE);
    const sample = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
    if (!sample) return '';
    sample.imageSmoothingQuality = 'medium';
    sample.drawImage(picture, 0, 0, width, height);
    const pixels = new Int32Array(sample.getImageData(0, 0, width, height).data.buffer);
    const signedHash = pixels.reduce((hash, pixel) => Math.imul(hash ^ (hash >>> 15) ^ pixel, FNV_PRIME), 1);
    return (signedHash >>> 0).toString(16);
  } catch {
    return '';
  }
}
