// What every check reports.
/** @import { Finding } from './types.js' */

/** @param {Finding['severity']} severity @param {string} kind @param {string} problem @param {string} cause @returns {Finding} */
export function finding(severity, kind, problem, cause) {
  return { severity, kind, problem, cause };
}
