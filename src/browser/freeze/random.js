/* global replaceFunction */
/* exported seedRandom */

/**
 * Makes `Math.random`, and `crypto` if asked, depend only on the seed and on where they are called.
 * @param {string} seed
 * @param {boolean} seedCrypto
 */
function seedRandom(seed, seedCrypto) {
  /**
   * 32 bits at a time from a small chaotic generator with 128 bits of state.
   * @param {string} text
   */
  function generator(text) {
    let [a, b, c, count] = [0x9e3779b9, 0x243f6a88, 0xb7e15162, 1];
    const next = () => {
      const result = (a + b + count++) | 0;
      [a, b, c] = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + result) | 0];
      return result >>> 0;
    };
    for (const character of text.padEnd(text.length + 16)) {
      a ^= character.charCodeAt(0);
      next();
    }
    return next;
  }

  let forMath = generator(seed);
  let forCrypto = generator(seed);
  replaceFunction(Math, 'random', () => (forMath() * 2 ** 21 + (forMath() >>> 11)) / 2 ** 53);

  if (seedCrypto) {
    const fill = (/** @type {Uint8Array} */ bytes) =>
      bytes.forEach((_, index) => {
        bytes[index] = forCrypto();
      });
    replaceFunction(crypto, 'getRandomValues', (original, self, args) => {
      // The real one checks the argument.
      const array = original.apply(self, args);
      fill(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
      return array;
    });
    replaceFunction(crypto, 'randomUUID', () =>
      'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (place) =>
        (place === 'x' ? forCrypto() % 16 : 8 + (forCrypto() % 4)).toString(16),
      ),
    );
  }

  return {
    /**
     * Starting afresh at each step keeps one stray call from changing all that follows.
     * @param {string} place
     */
    reseed(place) {
      forMath = generator(`${seed},math,${place}`);
      forCrypto = generator(`${seed},crypto,${place}`);
    },
  };
}
