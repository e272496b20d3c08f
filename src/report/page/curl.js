// A request as a command. All of it came from a page, so the shell and curl must take every word as data.
/** @import { Exchange } from './types.js' */
import { formIn, textIn } from './bodies.js';

/** curl writes these itself. */
const OWN_HEADERS = /^(host|content-length|content-encoding|transfer-encoding|connection|accept-encoding|proxy-.*)$/i;

/** @param {Exchange} exchange @param {Uint8Array<ArrayBuffer> | undefined} body if the report holds it whole */
export async function curlCommand({ method, url, request_headers, request_body }, body) {
  const contentType = headerOf(request_headers, 'content-type');
  const form = body && /^multipart\//i.test(contentType) ? await formIn(body, contentType) : undefined;
  const isSent = (/** @type {string[]} */ [name]) =>
    /^[\w-]+$/.test(name) && !OWN_HEADERS.test(name) && !(form && /^content-type$/i.test(name));
  const text = body && textIn(body);
  const data =
    form?.map(formOption) ??
    (!request_body?.size ? [] : text?.includes('\0') === false ? [['--data-raw', text]] : [['--data-binary', '@body']]);
  const options = [
    ['curl', '--globoff', '--compressed', '--url', url],
    ...(method === 'HEAD' ? [['--head']] : method === 'GET' && !data.length ? [] : [['--request', method]]),
    ...request_headers.filter(isSent).map(([name, value]) => ['--header', value ? `${name}: ${value}` : `${name};`]),
    ...data,
  ];
  return options.map((words) => words.map(shellWord).join(' ')).join(' \\\n  ');
}

/** @param {[string, string][]} headers @param {string} wanted */
export const headerOf = (headers, wanted) => headers.find(([name]) => name.toLowerCase() === wanted)?.[1] ?? '';

/** A file is looked for in the working directory alone. @param {[string, FormDataEntryValue]} field */
function formOption([name, value]) {
  const key = name.replaceAll('=', '%3D');
  if (typeof value === 'string') return ['--form-string', `${key}=${value}`];
  return ['--form', `${key}=@${value.name.replace(/^[.-]|[^\p{L}\p{N}.-]/gu, '_') || 'file'}`];
}

/** @param {string} word */
function shellWord(word) {
  if (/^[\w@:/.-]+$/.test(word)) return word;
  const hidden = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/u;
  if (!hidden.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  const spelt = (/** @type {string} */ character) =>
    Array.from(new TextEncoder().encode(character), (byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join('');
  return `$'${Array.from(word, (character) => (hidden.test(character) || /['\\!]/.test(character) ? spelt(character) : character)).join('')}'`;
}
