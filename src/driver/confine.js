// Keeps a page from taking the screen or the pointer of the person at the machine. It runs before the page's own code.
{
  const refuse = () => Promise.reject(new DOMException('webwitness lets no page take the screen or the pointer', 'NotAllowedError'));
  for (const name of ['requestFullscreen', 'webkitRequestFullscreen', 'webkitRequestFullScreen', 'requestPointerLock']) {
    if (name in Element.prototype) Object.defineProperty(Element.prototype, name, { value: refuse });
  }
  // A video's own controls need none of those.
  const { exitFullscreen } = Document.prototype;
  addEventListener('fullscreenchange', () => document.fullscreenElement && exitFullscreen.call(document), true);
}
