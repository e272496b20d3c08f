// Formats a recorded request as a curl command. The request is untrusted, so nothing in it may be interpreted as shell
// syntax or as a curl option.
/** @import { Body, Exchange } from './types.js' */
import { formIn, hexOfByte, textIn } from './bodies.js';

/** curl writes these headers itself. */
const CURL_OWN_HEADERS = /^(host|content-length|content-encoding|transfer-encoding|connection|accept-encoding|proxy-.*)$/i;
/** Matches a control character, or one that changes the direction of text. */
const INVISIBLE_CHARACTER = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/u;

/**
 * Builds the command, with one option per line.
 * @param {Exchange} exchange
 * @param {Uint8Array<ArrayBuffer> | undefined} bytes the request's body, if the report contains all of it
 */
export async function curlCommand({ method, url, request_headers, request_body }, bytes) {
  const contentType = headerOf(request_headers, 'content-type');
  const form = bytes && /^multipart\//i.test(contentType) ? await formIn(bytes, contentType) : undefined;
  const bodyOptions = form ? form.map(curlFormOption) : curlDataOptions(request_body, bytes);

  const lines = [['curl', '--globoff', '--compressed', '--url', url]];
  const isDefaultMethod = method === 'GET' && !bodyOptions.length;
  if (method === 'HEAD') lines.push(['--head']);
  else if (!isDefaultMethod) lines.push(['--request', method]);

  for (const [name, value] of request_headers) {
    const isPlainName = /^[\w-]+$/.test(name);
    if (!isPlainName || CURL_OWN_HEADERS.test(name)) continue;
    // curl generates its own multipart boundary, and a Content-Type header to match.
    if (form && /^content-type$/i.test(name)) continue;
    // A semicolon is how curl is told to send a header with no value.
    lines.push(['--header', value ? `${name}: ${value}` : `${name};`]);
  }
  return [...lines, ...bodyOptions].map((words) => words.map(shellWord).join(' ')).join(' \\\n  ');
}

/**
 * Finds the value of a header, or an empty string if there is none.
 * @param {[string, string][]} headers
 * @param {string} wanted its name in lower case
 */
export function headerOf(headers, wanted) {
  const header = headers.find(([name]) => name.toLowerCase() === wanted);
  return header?.[1] ?? '';
}

/**
 * Writes the option that sends a body other than a multipart form. A binary or missing body must be supplied as a file.
 * @param {Body | null} body
 * @param {Uint8Array | undefined} bytes
 */
function curlDataOptions(body, bytes) {
  if (!body?.size) return [];
  const text = bytes && textIn(bytes);
  // A command's argument cannot contain a zero byte.
  if (text === undefined || text.includes('\0')) return [['--data-binary', '@body']];
  return [['--data-raw', text]];
}

/**
 * Writes the option that sends one field of a multipart form.
 * @param {[string, FormDataEntryValue]} field
 */
function curlFormOption([name, value]) {
  const key = name.replaceAll('=', '%3D');
  if (typeof value === 'string') return ['--form-string', `${key}=${value}`];
  // `@` makes curl read a local file. Sanitise the name, so that it can only refer to a non-hidden file in the working
  // directory.
  const fileName = value.name.replace(/^[.-]|[^\p{L}\p{N}.-]/gu, '_') || 'file';
  return ['--form', `${key}=@${fileName}`];
}

/**
 * Quotes a word for the shell. Invisible characters are written as escapes, so that the reader sees all that will run.
 * @param {string} word
 */
function shellWord(word) {
  if (/^[\w@:/.-]+$/.test(word)) return word;
  if (!INVISIBLE_CHARACTER.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${Array.from(word, escapeForDollarQuotes).join('')}'`;
}

/**
 * Escapes a character for the shell's `$'…'` quoting. Invisible and special characters become `\xNN` bytes.
 * @param {string} character
 */
function escapeForDollarQuotes(character) {
  if (!INVISIBLE_CHARACTER.test(character) && !/['\\!]/.test(character)) return character;
  const bytes = new TextEncoder().encode(character);
  return Array.from(bytes, (byte) => `\\x${hexOfByte(byte)}`).join('');
}
