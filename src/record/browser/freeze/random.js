/* global replaceFunction */
/* exported seedRandom */

/**
 * Makes `Math.random`, and optionally `crypto`, deterministic for a given seed, document and step.
 * @param {boolean} seedCrypto
 * @param {(draw: number) => void} drew Is called with each result of `Math.random`, multiplied by 2^53.
 */
function seedRandom(seedCrypto, drew) {
  /**
   * Returns a function that generates 32 random bits per call. The algorithm is sfc32, seeded from a string.
   * @param {string} text
   */
  function generator(text) {
    let a = 0x9e3779b9;
    let b = 0x243f6a88;
    let c = 0xb7e15162;
    let count = 1;
    const next = () => {
      const result = (a + b + count) | 0;
      count++;
      a = b ^ (b >>> 9);
      b = (c + (c << 3)) | 0;
      c = (((c << 21) | (c >>> 11)) + result) | 0;
      return result >>> 0;
    };
    // The padding adds 16 rounds, which mix the last characters into the whole state.
    for (const character of text.padEnd(text.length + 16)) {
      a ^= character.charCodeAt(0);
      next();
    }
    return next;
  }

  let forMath = generator('');
  let forCrypto = generator('');
  replaceFunction(Math, 'random', () => {
    // 32 bits and 21 more make the 53 bits of a double's significand.
    const draw = forMath() * 2 ** 21 + (forMath() >>> 11);
    drew(draw);
    return draw / 2 ** 53;
  });

  if (seedCrypto) {
    const fill = (/** @type {Uint8Array} */ bytes) =>
      bytes.forEach((_, index) => {
        bytes[index] = forCrypto();
      });
    replaceFunction(crypto, 'getRandomValues', (original, self, args) => {
      // Call the original first, so that an invalid argument throws as usual.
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
     * Restarts both generators. This is done at each step, so that one extra call cannot shift the numbers of later
     * steps.
     * @param {string} seed
     * @param {string} place Identifies the tab, the document and the step.
     */
    reseed(seed, place) {
      forMath = generator(`${seed},math,${place}`);
      forCrypto = generator(`${seed},crypto,${place}`);
    },
  };
}
