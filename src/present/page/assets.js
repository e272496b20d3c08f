// Loads the report's assets by key: screenshots, request and response bodies, captured pages and JSON. Each is decoded
// on demand.

/**
 * An asset as it is stored. One of the three properties applies.
 * @typedef {object} StoredAsset
 * @property {string} [base64] its bytes
 * @property {string} [same] the key of another asset with the same bytes
 * @property {string} [absent] the reason why the report does not contain it
 */

/** Resolves once the browser has read the whole report. */
const documentParsed = new Promise((resolve) => {
  if (document.readyState === 'loading') document.addEventListener('DOMContentLoaded', resolve);
  else resolve(null);
});

/**
 * Where assets come from. By default, they are `<script>` elements at the end of the HTML file. The live page, which
 * shows a run in progress, replaces `get` to fetch them from its server.
 */
export const assetSource = {
  /**
   * Finds the asset with a key.
   * @param {string} key
   * @returns {Promise<StoredAsset>}
   */
  async get(key) {
    // The HTML may still be loading. An element's text is known to be complete once it has a next sibling.
    if (!document.getElementById(key)?.nextSibling) await documentParsed;
    const element = document.getElementById(key);
    if (!element) return { absent: 'the report was cut short' };
    // The attributes `data-same` and `data-absent` supply the other two properties.
    return { base64: element.textContent, ...element.dataset };
  },
};

/**
 * Loads a screenshot as an image that is ready to draw.
 * @param {string} key
 */
export async function loadScreenshot(key) {
  const image = new Image();
  image.src = `data:image/png;base64,${await loadBase64(key)}`;
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error('The screenshot is damaged.'));
  });
  return image;
}

/**
 * Loads and decompresses an asset other than a screenshot.
 * @param {string} key
 */
export async function loadBytes(key) {
  const gzipped = Uint8Array.from(atob(await loadBase64(key)), (character) => character.charCodeAt(0));
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Loads an asset as UTF-8 text.
 * @param {string} key
 */
export async function loadText(key) {
  return new TextDecoder().decode(await loadBytes(key));
}

/**
 * Loads an asset and parses it as JSON.
 * @param {string} key
 */
export async function loadJson(key) {
  return JSON.parse(await loadText(key));
}

/**
 * Loads an asset's base64. If the asset is absent, this throws an error whose message is meant for the user.
 * @param {string} key
 * @returns {Promise<string>}
 */
async function loadBase64(key) {
  const { base64 = '', same, absent } = await assetSource.get(key);
  if (absent) throw new Error(`Not shown: ${absent}`);
  return same ? loadBase64(same) : base64;
}
