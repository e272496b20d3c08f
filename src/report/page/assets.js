// Screenshots, bodies and details, which are decoded only when they are looked at.

const parsed = new Promise((resolve) => {
  if (document.readyState === 'loading') document.addEventListener('DOMContentLoaded', resolve);
  else resolve(null);
});

/** @typedef {{ base64?: string, same?: string, absent?: string }} Content */

/** The live page asks its server instead. */
export const assetSource = {
  /** @param {string} key @returns {Promise<Content>} */
  async get(key) {
    // The page starts while the file is still being read, and an element is whole once another follows it.
    if (!document.getElementById(key)?.nextSibling) await parsed;
    const element = document.getElementById(key);
    return element ? { base64: element.textContent, ...element.dataset } : { absent: 'the report was cut short' };
  },
};

/** @param {string} key @returns {Promise<string>} */
async function loadBase64(key) {
  const { base64 = '', same, absent } = await assetSource.get(key);
  if (absent) throw new Error(`Not shown: ${absent}`);
  return same ? loadBase64(same) : base64;
}

/** @param {string} key */
export async function loadShot(key) {
  const image = new Image();
  image.src = `data:image/png;base64,${await loadBase64(key)}`;
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error('The screenshot is damaged.'));
  });
  return image;
}

/** @param {string} key */
export async function loadBytes(key) {
  const packed = Uint8Array.from(atob(await loadBase64(key)), (character) => character.charCodeAt(0));
  return new Uint8Array(await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream('gzip'))).arrayBuffer());
}

/** @param {string} key */
export async function loadText(key) {
  return new TextDecoder().decode(await loadBytes(key));
}

/** @param {string} key */
export async function loadJson(key) {
  return JSON.parse(await loadText(key));
}
