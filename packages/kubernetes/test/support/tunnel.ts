import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A TCP relay to `server` on loopback, whose connections can be made to fail. */
export async function startTunnel(server) {
  const url = new URL(server);
  const { hostname, port } = url;
  const sockets = new Set();
  let isCut = false;
  const relay = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(Number(port), hostname);
    for (const socket of [near, far]) sockets.add(socket.on("error", () => near.destroy()));
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  url.port = relay.address().port;

  function cut() {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  }
  return {
    url: url.origin,
    /** Open connections stay open, and carry nothing more. */
    freeze() {
      for (const socket of sockets) socket.unpipe();
    },
    cut,
    mend() {
      isCut = false;
    },
    close() {
      cut();
      relay.close();
    },
  };
}
