// A body in the form in which a person reads it. SVG and HTML are shown as text, like all that could hold a script.
import { facts, h, inBytes, lasting, quiet, someOf } from './dom.js';

/** @param {Uint8Array<ArrayBuffer>} bytes @param {string} contentType @returns {Promise<Node>} */
export async function bodyView(bytes, contentType) {
  const [type, form] = [contentType.split(';')[0].trim().toLowerCase(), await formIn(bytes, contentType)];
  if (form) return facts(await Promise.all(form.map(async ([name, value]) => [name, await fieldView(value)])));
  if (/^image\/(png|jpeg|gif|webp|avif|bmp|x-icon|vnd\.microsoft\.icon)$/.test(type)) {
    const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
    return h('img', { alt: 'The image', src: `data:${type};base64,${base64}` });
  }
  const text = textIn(bytes);
  if (text !== undefined) return h('pre', '', indented(text));
  const start = Array.from(bytes.subarray(0, 256), (byte) => byte.toString(16).padStart(2, '0')).join(' ');
  return h('pre', '', `${start}${bytes.length > 256 ? ' …' : ''}`);
}

/** @param {Uint8Array} bytes */
export const textIn = (bytes) => (bytes.subarray(0, 1000).includes(0) ? undefined : new TextDecoder().decode(bytes));

/** Its fields, if it is a form. @param {Uint8Array<ArrayBuffer>} bytes @param {string} contentType */
export async function formIn(bytes, contentType) {
  const isJson = bytes[0] === '{'.charCodeAt(0);
  if (!/^(multipart\/form-data|application\/x-www-form-urlencoded)/i.test(contentType) || isJson) return undefined;
  const read = async (/** @type {BlobPart[]} */ parts) => [
    ...(await new Response(new Blob(parts), { headers: { 'content-type': contentType } }).formData()),
  ];
  // One that was cut lacks its last boundary.
  const boundary = /boundary="?([^";]+)/.exec(contentType)?.[1];
  return read([bytes])
    .catch(() => read([bytes, `\r\n--${boundary}--\r\n`]))
    .catch(() => undefined);
}

/** @param {FormDataEntryValue} value */
async function fieldView(value) {
  if (typeof value === 'string') return h('code', '', indented(value));
  const content = value.size > 0 && (await bodyView(new Uint8Array(await value.arrayBuffer()), value.type));
  return h('div', '', quiet([value.name, value.type, inBytes(value.size)].filter(Boolean).join(' · ')), content);
}

/** @param {Uint8Array} bytes */
export function socketView(bytes) {
  // The last line is empty, or was cut.
  const messages = new TextDecoder()
    .decode(bytes)
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  return someOf(messages, 50, ({ ms, from_client, text, base64, blocked }) =>
    h(
      'pre',
      blocked ? 'bad' : '',
      h('span', 'quiet', `${blocked ? 'blocked' : from_client ? 'sent' : 'received'} at ${lasting(ms)}  `),
      text ?? `base64 ${base64}`,
    ),
  );
}

/** Lays JSON out token by token, since printing its parsed value would round long numbers. @param {string} text */
export function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.min(depth, 20))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]|\s+/g, (token) => {
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') return (depth--, newLine() + token);
    else if (token !== ',') return token === ':' ? ': ' : token.trim();
    return token + newLine();
  });
}
