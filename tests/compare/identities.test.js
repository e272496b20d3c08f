// Which ids a diff may rename. The runs are written, not recorded.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import test from 'node:test';
import { diff } from '../support/diff.js';
import { scratch, webwitness } from '../support/webwitness.js';
import { writeRun } from '../support/written-run.js';

/** Turns `[tag, ...children]` into a DOM file. */
function dom([tag, ...children], depth = 0) {
  const indent = '  '.repeat(depth);
  const inner = children.map((child) => (typeof child === 'string' ? `${indent}  ${child}\n` : dom(child, depth + 1)));
  return `${indent}<${tag}>\n${inner.join('')}${indent}</${tag.split(' ')[0]}>\n`;
}

const page = (...children) => ({ label: 'click', after: { dom: dom(['html', ['body', ...children]]) } });
const list = (ids, row) => ['ul', ...ids.map((id, at) => row(id, ['Ada', 'Bob', 'Cy'][at], at))];
const declared = (id, name) => [
  `li data-id="${id}" id="row-${id}"`,
  [`a href="/users/${id}/edit?back=%2Fusers%2F${id}%3Fopen%3D${id}" onclick="edit('${id}')"`, name],
];
const write = (method, path, request) => ({ step: 1, method, kind: 'write', url: `http://shop.test${path}`, request });
const json = (path, value, more) => ({
  step: 1,
  url: `http://shop.test${path}`,
  type: 'application/json',
  response: JSON.stringify(value),
  ...more,
});
const deleting = (ids, id) => ({
  steps: [page(list(ids, declared))],
  network: [{ ...json(`/users/${id}`, { id }), ...write('DELETE', `/users/${id}`) }],
});
const uuids = () => [randomUUID(), randomUUID()];
const [KEPT, FIRST, SECOND] = [uuids(), uuids(), uuids()];
const [PRICE, OTHER_PRICE] = ['price_1MoBy5LkdIwHu7ixZhnattbh', 'price_9QxTz2RbWnYc4kdPuvGeKmsa'];
const HASHES = ['9f86d081884c7d659a2feaa0c55ad015', '60303ae22b998861bce3b28f33eec1be'];
const TIMED = ['0190a6f2-7c3e-7b1a-9d42-5e8f1c2b3a4d', '0190a6f9-21d4-7e6c-8b07-c93a6d1f5e28'];
const links = (ids) => ({ steps: [page(list(ids, (id, name) => ['li', [`a href="/users/${id}"`, name]]))] });
const ticked = (ids, id) => ({
  steps: [page(list(ids, (id, name) => ['li', [`input name="pick" type="checkbox" value="${id}"`], [`a href="/users/${id}/"`, name]]))],
  network: [write('POST', '/users/', `pick=${id}&action=delete`)],
});
const ordering = (id, quantity) => ({
  steps: [page(list([id], declared), ['p', `${quantity} in the cart`])],
  network: [write('POST', '/cart', JSON.stringify({ userId: id, quantity }))],
});
const made = (id) => ({
  steps: [page(list([1, 2, 3], declared), ['h1', `Order #${id}`])],
  network: [{ ...json('/orders', { id }), ...write('POST', '/orders') }, json(`/orders/${id}`, { id, lines: [{ order: id }] })],
});
const reaching = (port, text) => ({ steps: [{ ...page(['p', text]), url: `http://localhost:${port}/` }] });

for (const [name, verdict, a, b] of [
  ['rows that are numbered anew', 'same', deleting([1, 2, 3], 1), deleting([7, 8, 9], 7)],
  ['rows whose new numbers overlap the old', 'same', deleting([1, 2, 3], 2), deleting([2, 3, 4], 3)],
  ['renumbered rows, of which another is deleted', 'different', deleting([1, 2, 3], 1), deleting([7, 8, 9], 8)],
  ['renumbered rows, and the old number is still sent', 'different', deleting([1, 2, 3], 2), deleting([2, 3, 4], 2)],
  ['the same rows, of which another is deleted', 'different', deleting([1, 2, 3], 1), deleting([1, 2, 3], 2)],
  ['two rows that swap their numbers', 'different', deleting([1, 2, 3], 3), deleting([2, 1, 3], 3)],
  ['numbers that a link and a box to tick agree on', 'same', ticked([4, 5], 4), ticked([11, 12], 11)],
  ['such numbers, and another box is sent', 'different', ticked([4, 5], 4), ticked([11, 12], 12)],
  ['a number that only a link has', 'different', links([12]), links([13])],
  ['a quantity that changes as an id does', 'different', ordering(1, 1), ordering(2, 2)],
  ['an id beside a quantity that stays', 'same', ordering(1, 1), ordering(2, 1)],
  ['a new record whose number is also that of a fixture', 'same', made(2), made(3)],
  ['short codes that the server gave out', 'same', deleting(['u7k2', 'u9x1'], 'u7k2'), deleting(['a3m8', 'b5q4'], 'a3m8')],
  ['fresh UUIDs', 'same', deleting(FIRST, FIRST[0]), deleting(SECOND, SECOND[0])],
  ['fresh UUIDs, of which another is deleted', 'different', deleting(FIRST, FIRST[0]), deleting(SECOND, SECOND[1])],
  ['the same UUIDs, of which another is deleted', 'different', deleting(KEPT, KEPT[0]), deleting(KEPT, KEPT[1])],
  ['two links that swap their UUIDs', 'different', links(KEPT), links(KEPT.toReversed())],
  [
    'another price that an inline script posts',
    'different',
    ...[PRICE, OTHER_PRICE].map((price) => ({
      steps: [page(['script', `buy = () => post({ price: '${price}' })`])],
      network: [write('POST', '/checkout', JSON.stringify({ price }))],
    })),
  ],
  [
    'another price that a script file posts',
    'different',
    ...[PRICE, OTHER_PRICE].map((price) => ({
      steps: [page()],
      network: [
        { step: 1, url: 'http://shop.test/app.js', type: 'text/javascript', response: `const PRICE = '${price}'` },
        write('POST', '/checkout', JSON.stringify({ price })),
      ],
    })),
  ],
  [
    'a token that the page made up',
    'same',
    ...[PRICE, OTHER_PRICE].map((draft) => ({ steps: [page()], network: [write('POST', '/drafts', JSON.stringify({ draft }))] })),
  ],
  [
    'chunks that a bundler has named anew',
    'same',
    ...['412.js', 'shared.js'].map((chunk) => ({
      steps: [page([`script src="/build/${chunk}"`])],
      network: [{ step: 1, url: `http://shop.test/build/${chunk}`, type: 'text/javascript', response: 'start()' }],
    })),
  ],
  [
    'a new script and a new style sheet that arrive in another order',
    'same',
    ...[
      ['412.js', '412.css'],
      ['shared.css', 'shared.js'],
    ].map((files) => ({
      steps: [page()],
      network: files.map((file) => ({
        step: 1,
        url: `http://shop.test/build/${file}`,
        type: file.endsWith('.js') ? 'text/javascript' : 'text/css',
        response: '/* built */',
      })),
    })),
  ],
  ['a hash that a person reads', 'different', ...HASHES.map((hash) => ({ steps: [page(['p', `Checksum ${hash}`])] }))],
  ['a UUID of version 7 that a person reads', 'different', ...TIMED.map((id) => ({ steps: [page(['p', `Licence ${id}`])] }))],
  ['such a UUID that a link gives out too', 'same', ...TIMED.map((id) => ({ steps: [page([`a href="/licences/${id}"`, id])] }))],
  ['a UUID of version 4 that a person reads', 'same', ...FIRST.map((id) => ({ steps: [page(['p', `Order ${id}`])] }))],
  [
    'a token in a link to another site',
    'different',
    ...[PRICE, OTHER_PRICE].map((price) => ({ steps: [page([`a href="https://pay.test/buy/${price}"`, 'Buy'])] })),
  ],
  [
    "a record's id in a link to another site",
    'same',
    ...FIRST.map((id) => ({ steps: [page([`a href="/posts/${id}"`, 'Read'], [`a href="https://share.test/?post=${id}"`, 'Share'])] })),
  ],
  ['the port of the app', 'same', reaching(3001, 'at localhost:3001'), reaching(3002, 'at localhost:3002')],
  [
    'the port of a server that was never reached',
    'different',
    reaching(3001, 'postgres://db.shop.test:5432'),
    reaching(3002, 'postgres://db.shop.test:3306'),
  ],
]) {
  test(`${name}: ${verdict}`, async () => {
    const cwd = scratch();
    writeRun(cwd, 'a', a);
    writeRun(cwd, 'b', b);
    for (const order of [
      ['a', 'b'],
      ['b', 'a'],
    ]) {
      const found = await diff(cwd, ...order);
      assert.equal(found.verdict, verdict, JSON.stringify(found.differences.map(({ text }) => text)));
    }
  });
}

test('a change of record that was accepted stays so when the UUIDs are new, and not when they are fixtures', async () => {
  const cwd = scratch();
  const three = () => [...uuids(), randomUUID()];
  const fixtures = three();
  for (const [id, ids, row] of [
    ['a', three(), 0],
    ['b', three(), 1],
    ['again', three(), 1],
    ['ada', fixtures, 0],
    ['bob', fixtures, 1],
    ['cy', fixtures, 2],
  ]) {
    writeRun(cwd, id, { steps: [page(list(ids, declared))], network: [write('POST', '/delete', JSON.stringify([ids[row]]))] });
  }
  await webwitness(['accept', 'a', 'b'], { cwd });
  await webwitness(['accept', 'ada', 'bob'], { cwd });
  assert.equal((await diff(cwd, 'a', 'again')).verdict, 'accepted');
  assert.equal((await diff(cwd, 'ada', 'cy')).verdict, 'different');
});

test('the JSON says why each value was excused, and --raw excuses none', async () => {
  const cwd = scratch();
  writeRun(cwd, 'a', deleting([1], 1));
  writeRun(cwd, 'b', deleting([7], 7));
  assert.deepEqual((await diff(cwd, 'a', 'b')).excused, [{ why: 'record id', from: '1', to: '7' }]);
  const raw = await webwitness(['diff', 'a', 'b', '--raw'], { cwd });
  assert.equal(raw.status, 1);
  assert.match(raw.stdout, /would be noise\n +record id: 1 → 7\n/);
});
