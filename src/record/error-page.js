/* exported mendErrorPage */

/**
 * Rewrites Chromium's error page to show the real network error. When the proxy cannot reach an origin, it makes the
 * request fail with a placeholder error, which the page would otherwise show.
 * @param {[string, string]} names the error that the page shows, and the true one
 * @param {string} cause the sentence that replaces the page's explanation
 */
function mendErrorPage([shown, real], cause) {
  function mend() {
    const code = document.querySelector('.error-code');
    if (!code?.textContent?.includes(shown)) return;
    code.textContent = real;
    document.querySelector('#main-message > p')?.replaceChildren(cause);
  }
  // The error page may fill in its text after this has run.
  new MutationObserver(mend).observe(document, { childList: true, subtree: true });
  mend();
}
