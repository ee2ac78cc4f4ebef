import { once } from "node:events";
import { createServer } from "node:net";

export function isTaken(port: number): Promise<boolean> {
  return freePort(port).then(
    () => false,
    (error: NodeJS.ErrnoException) => error.code === "EADDRINUSE",
  );
}

/** Rejects if it is not free. By default the system chooses one. */
export async function freePort(port = 0): Promise<number> {
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  const address = server.address();
  await once(server.close(), "close");
  return typeof address === "object" && address ? address.port : port;
}
