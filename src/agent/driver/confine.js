// Stops a page from going full screen or locking the user's mouse pointer. It runs before the page's own scripts.
{
  const refuse = () => Promise.reject(new DOMException('webwitness lets no page take the screen or the pointer', 'NotAllowedError'));
  for (const name of ['requestFullscreen', 'webkitRequestFullscreen', 'webkitRequestFullScreen', 'requestPointerLock']) {
    if (name in Element.prototype) Object.defineProperty(Element.prototype, name, { value: refuse });
  }
  // A video's built-in controls enter full screen without those methods, so that is undone when it happens.
  const { exitFullscreen } = Document.prototype;
  addEventListener(
    'fullscreenchange',
    () => {
      if (document.fullscreenElement) exitFullscreen.call(document);
    },
    true,
  );
}
