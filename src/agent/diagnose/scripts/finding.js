// Builds the findings that every check reports, and joins their causes.
/** @import { Finding } from './types.js' */

/**
 * Builds a finding. See `Finding` in `diagnosis.rs` for the meaning of each part.
 * @param {Finding['severity']} severity
 * @param {string} kind
 * @param {string} problem
 * @param {string} cause
 * @returns {Finding}
 */
export function finding(severity, kind, problem, cause) {
  return { severity, kind, problem, cause };
}

/**
 * Joins the parts of a cause, and leaves out those that are empty.
 * @param {string[]} causes
 */
export function joinCauses(causes) {
  return causes.filter(Boolean).join('; ');
}
