/* exported watchPeers */

/**
 * Reports each WebRTC peer connection once: its ICE servers when it starts to gather candidates, or else the page's
 * address when it is given a remote description.
 * @param {string} binding the name of the CDP binding that sends to the recorder, which is hidden from the page
 */
function watchPeers(binding) {
  const world = /** @type {any} */ (globalThis);
  const report = world[binding];
  delete world[binding];
  const prototype = world.RTCPeerConnection?.prototype;
  if (!report || !prototype) return;
  /** @type {WeakSet<RTCPeerConnection>} */
  const reported = new WeakSet();

  /**
   * Reports the addresses of a connection's ICE servers, unless the connection has been reported before.
   * @param {RTCPeerConnection} peer
   * @param {string[]} fallback the addresses to report if it has no ICE servers
   */
  function reportOnce(peer, fallback) {
    const servers = (peer.getConfiguration().iceServers ?? []).flatMap(({ urls }) => urls);
    // An address such as `stun:host` needs the slashes to be parsed as a URL with a host.
    const addresses = servers.length ? servers.map((url) => url.replace(':', '://')) : fallback;
    if (reported.has(peer) || !addresses.length) return;
    reported.add(peer);
    for (const address of addresses) report(address);
  }

  for (const name of ['setLocalDescription', 'setRemoteDescription']) {
    prototype[name] = new Proxy(prototype[name], {
      apply(original, peer, args) {
        const isPeerConnection = Object.prototype.isPrototypeOf.call(prototype, peer);
        if (isPeerConnection) {
          const fallback = name === 'setRemoteDescription' ? [location.href] : [];
          reportOnce(peer, fallback);
        }
        return Reflect.apply(original, peer, args);
      },
    });
  }
}
