const SHIPPING = 500;
const PROMOS = new Map([['LAUNCH15', 0.15]]);

/**
 * Every amount is in cents.
 * @param {{ cents: number }[]} cart
 * @param {string} code
 */
export function price(cart, code) {
  const subtotal = cart.reduce((sum, item) => sum + item.cents, 0);
  const discount = Math.round(subtotal * (PROMOS.get(code.trim().toUpperCase()) ?? 0));
  const discounted = subtotal - discount;
  const total = discounted - discount + SHIPPING;
  return { subtotal, discount, shipping: SHIPPING, total };
}
