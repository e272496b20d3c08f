// Computes an element's ARIA role as Playwright's `getByRole` does. `dom-accessibility-api` does most of the work, and
// this module corrects the cases in which Playwright differs.
import { getRole } from 'dom-accessibility-api';
import { ancestorsOf } from './tree.js';

/**
 * Playwright's role for each tag on which the library disagrees. An empty string means no role.
 * @type {Map<string, string>}
 */
const CORRECTED_TAG_ROLES = new Map(Object.entries({ legend: '', link: '', meter: 'meter', search: 'search', summary: '', svg: 'img' }));
/** A `<header>` or `<footer>` inside one of these is not a page landmark, and so has no role. */
const SECTIONS =
  ':is(article, aside, main, nav, section):not([role]), [role=article], [role=complementary], [role=main], [role=navigation], [role=region]';
/** A stored locator identifies these elements by role, and all others by tag and text. */
const LOCATED_BY_ROLE = '[role], a, article, button, h1, h2, h3, h4, h5, h6, img, input, li, option, select, td, textarea, tr';

/**
 * Returns the element's ARIA role. It is empty if there is none, and for prose markup such as `<p>` or `<em>`.
 * @param {Element} element
 * @returns {string}
 */
export function roleOf(element) {
  const role = getRole(element) ?? '';
  if (isPresentational(role)) return element.matches('img[title]:not([role], [title=""])') ? 'img' : '';
  if (statedRoleOf(element)) return role;
  return correctedImplicitRole(element, role);
}

/**
 * Returns the explicit role in the element's `role` attribute, or an empty string.
 * @param {Element} element
 */
export function statedRoleOf(element) {
  const [role] = (element.getAttribute('role') ?? '').trim().split(/\s+/);
  return isPresentational(role) ? '' : role;
}

/**
 * Returns the role to store in the element's locator, or an empty string if it is not located by role.
 * @param {Element} element
 */
export function locatorRoleOf(element) {
  return element.matches(LOCATED_BY_ROLE) ? roleOf(element) : '';
}

/**
 * Whether an element of the live page is exposed to screen readers: it is rendered, and not within `aria-hidden`.
 * @param {Element} element
 */
export function isExposed(element) {
  const box = element.closest('select') ?? element;
  const isDrawn = box.checkVisibility({ visibilityProperty: true }) || getComputedStyle(box).display === 'contents';
  return isDrawn && ![element, ...ancestorsOf(element)].some((ancestor) => ancestor.ariaHidden === 'true');
}

/** @param {string | null | undefined} role */
function isPresentational(role) {
  return role === 'none' || role === 'presentation';
}

/**
 * Returns the role that Playwright gives to an element with no `role` attribute.
 * @param {Element} element
 * @param {string} role The role that the library gives to the element's tag.
 */
function correctedImplicitRole(element, role) {
  if (element instanceof HTMLInputElement) return inputRole(element, role);
  switch (element.localName) {
    case 'form':
    case 'section':
      return element.matches('[aria-label], [aria-labelledby]') ? role : '';
    case 'header':
    case 'footer':
      return ancestorsOf(element).some((ancestor) => ancestor.matches(SECTIONS)) ? '' : role;
    case 'li':
      return isPresentational(element.parentElement?.getAttribute('role')) ? '' : role;
    case 'tr':
    case 'td':
    case 'th':
      return tablePartRole(element, role);
    default:
      return CORRECTED_TAG_ROLES.get(element.localName) ?? role;
  }
}

/**
 * @param {HTMLInputElement} input
 * @param {string} role The library's role, which is empty for types such as `password` and `date`.
 */
function inputRole(input, role) {
  if (input.type === 'hidden') return '';
  if (input.type === 'file') return 'button';
  const hasMissingDatalist = role === 'combobox' && !input.list;
  if (hasMissingDatalist) return input.type === 'search' ? 'searchbox' : 'textbox';
  return role || 'textbox';
}

/**
 * Returns the role of a row or a cell, which depends on its table's role.
 * @param {Element} element
 * @param {string} role The library's role.
 */
function tablePartRole(element, role) {
  const tableRole = element.closest('table')?.getAttribute('role');
  if (isPresentational(tableRole)) return '';
  if (element.localName === 'td' && (tableRole === 'grid' || tableRole === 'treegrid')) return 'gridcell';
  if (element.localName === 'th' && isRowHeader(element)) return 'rowheader';
  return role;
}

/**
 * Whether a `<th>` is a row header. Without a `scope` attribute, it is one if it is next to a non-empty `<td>`.
 * @param {Element} header
 */
function isRowHeader(header) {
  const scope = header.getAttribute('scope') ?? '';
  if (/^(row|col)/.test(scope)) return scope.startsWith('row');
  const neighbours = [header.previousElementSibling, header.nextElementSibling];
  return neighbours.some((cell) => cell?.localName === 'td' && (cell.childElementCount > 0 || cell.textContent.trim() !== ''));
}
