/* exported mendErrorPage */

/**
 * Makes Chromium's error page name what went wrong at the origin, and not how the proxy told it so.
 * @param {[string, string]} names the error that the page shows, and the true one
 * @param {string} cause
 */
function mendErrorPage([shown, real], cause) {
  const mend = () => {
    const code = document.querySelector('.error-code');
    if (!code?.textContent?.includes(shown)) return;
    code.textContent = real;
    document.querySelector('#main-message > p')?.replaceChildren(cause);
  };
  new MutationObserver(mend).observe(document, { childList: true, subtree: true });
  mend();
}
