import { price } from './pricing.js';

/** @typedef {{ id: string, name: string, cents: number, colour: string }} Product */

/** @type {Product[]} */
const cart = [];
let code = '';

/** @type {(selector: string, within?: ParentNode) => any} */
const find = (selector, within = document) => within.querySelector(selector);
const dollars = (/** @type {number} */ cents) => `$${(cents / 100).toFixed(2)}`;

function showCart() {
  const lines = cart.map((item) => {
    const line = document.createElement('li');
    line.textContent = `${item.name}, ${dollars(item.cents)}`;
    return line;
  });
  find('#cart').replaceChildren(...lines);
  for (const [name, cents] of Object.entries(price(cart, code))) find(`#${name}`).textContent = dollars(cents);
}

/** @param {Product} product */
function showProduct(product) {
  const card = find('#product').content.cloneNode(true);
  find('.picture', card).style.color = product.colour;
  find('h2', card).textContent = product.name;
  find('p', card).textContent = dollars(product.cents);
  const button = find('button', card);
  button.id = `add-${product.id}`;
  button.ariaLabel = `Add ${product.name} to cart`;
  button.onclick = () => {
    cart.push(product);
    showCart();
  };
  find('#products').append(card);
}

find('#promo-form').onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  code = find('#promo').value;
  showCart();
};

find('#order').onclick = async () => {
  const items = cart.map((item) => item.id);
  // This stands for a production address that was left in a development build.
  await fetch(`https://api.shop.test/v1/stock?items=${items}`).catch(() => {});
  const body = JSON.stringify({ items, code, total: price(cart, code).total });
  const response = await fetch('/api/orders', { method: 'POST', headers: { 'Content-Type': 'application/json' }, body });
  find('#status').textContent = response.ok ? 'Thank you. Your order is placed.' : `The order was not placed (${response.status}).`;
};

showCart();
const productsResponse = await fetch('/api/products');
for (const product of await productsResponse.json()) showProduct(product);
