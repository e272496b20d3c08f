// Renders request and response bodies. Anything that could contain a script, such as SVG or HTML, is shown as text.
import { definitionList, h, formatBytes, formatDuration, mutedText, pagedList } from './dom.js';

const RASTER_IMAGE_TYPE = /^image\/(png|jpeg|gif|webp|avif|bmp|x-icon|vnd\.microsoft\.icon)$/;
const FORM_CONTENT_TYPE = /^(multipart\/form-data|application\/x-www-form-urlencoded)/i;
/** Matches a JSON string, an empty object or array, a punctuation mark, or white space. */
const JSON_LAYOUT_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]|\s+/g;
/** JSON that is nested deeper than this many levels is not indented any further. */
const MAX_JSON_INDENT = 20;
/** A binary body is shown as this many of its first bytes. */
const MAX_HEX_BYTES = 256;
/** This many bytes at the start of a body are checked to decide whether it is binary. */
const SNIFFED_BYTES = 1000;

/**
 * Renders a body as form fields, an image or text. Anything else is shown in hexadecimal.
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {string} contentType
 * @returns {Promise<Node>}
 */
export async function bodyView(bytes, contentType) {
  const form = await formIn(bytes, contentType);
  if (form) return definitionList(await Promise.all(form.map(async ([name, value]) => [name, await formValueView(value)])));

  const mediaType = contentType.split(';')[0].trim().toLowerCase();
  if (RASTER_IMAGE_TYPE.test(mediaType)) {
    const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
    return h('img', { alt: 'The image', src: `data:${mediaType};base64,${base64}` });
  }

  const text = textIn(bytes);
  if (text !== undefined) return h('pre', '', indented(text));

  const hex = Array.from(bytes.subarray(0, MAX_HEX_BYTES), hexOfByte).join(' ');
  return h('pre', '', bytes.length > MAX_HEX_BYTES ? `${hex} …` : hex);
}

/**
 * Shows the messages of a WebSocket.
 * @param {Uint8Array} bytes one JSON object per line
 */
export function socketView(bytes) {
  const lines = new TextDecoder().decode(bytes).split('\n');
  // The last line is empty, or was cut short.
  const messages = lines.slice(0, -1).map((line) => JSON.parse(line));
  return pagedList(messages, 50, socketMessageView);
}

/**
 * Decodes a body as text, unless a zero byte near its start shows it to be binary.
 * @param {Uint8Array} bytes
 */
export function textIn(bytes) {
  const isBinary = bytes.subarray(0, SNIFFED_BYTES).includes(0);
  return isBinary ? undefined : new TextDecoder().decode(bytes);
}

/**
 * Parses a body into its fields, if it is a form.
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {string} contentType
 */
export async function formIn(bytes, contentType) {
  // Some clients send JSON under a form's content type.
  const isJson = bytes[0] === '{'.charCodeAt(0);
  if (!FORM_CONTENT_TYPE.test(contentType) || isJson) return undefined;
  try {
    return await parseFormFields([bytes], contentType);
  } catch {
    // A multipart body that was cut short lacks its closing boundary.
    const boundary = /boundary="?([^";]+)/.exec(contentType)?.[1];
    return parseFormFields([bytes, `\r\n--${boundary}--\r\n`], contentType).catch(() => undefined);
  }
}

/**
 * Indents JSON, and returns any other text unchanged. It edits the tokens, because parsing and printing the value would
 * round long numbers.
 * @param {string} text
 */
export function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.min(depth, MAX_JSON_INDENT))}`;
  return text.replace(JSON_LAYOUT_TOKEN, (token) => {
    switch (token) {
      case '{':
      case '[':
        depth++;
        return token + newLine();
      case '}':
      case ']':
        depth--;
        return newLine() + token;
      case ',':
        return token + newLine();
      case ':':
        return ': ';
      default:
        // This removes white space, and keeps strings and empty brackets as they are.
        return token.trim();
    }
  });
}

/**
 * Writes a byte as two hexadecimal digits.
 * @param {number} byte
 */
export function hexOfByte(byte) {
  return byte.toString(16).padStart(2, '0');
}

/**
 * Parses a form with the browser's own parser, which rejects one that is malformed.
 * @param {BlobPart[]} parts
 * @param {string} contentType
 */
async function parseFormFields(parts, contentType) {
  const response = new Response(new Blob(parts), { headers: { 'content-type': contentType } });
  return [...(await response.formData())];
}

/**
 * Shows the value of a form's field, which is a text or a file.
 * @param {FormDataEntryValue} value
 */
async function formValueView(value) {
  if (typeof value === 'string') return h('code', '', indented(value));
  const description = [value.name, value.type, formatBytes(value.size)].filter(Boolean).join(' · ');
  const content = value.size > 0 ? await bodyView(new Uint8Array(await value.arrayBuffer()), value.type) : null;
  return h('div', '', mutedText(description), content);
}

/**
 * Shows one message of a WebSocket, with its direction and its time.
 * @param {{ ms: number, from_client: boolean, text?: string, base64?: string, blocked?: boolean }} message
 */
function socketMessageView({ ms, from_client, text, base64, blocked }) {
  const direction = from_client ? 'sent' : 'received';
  const heading = h('span', 'quiet', `${blocked ? 'blocked' : direction} at ${formatDuration(ms)}  `);
  return h('pre', blocked ? 'bad' : '', heading, text ?? `base64 ${base64}`);
}
