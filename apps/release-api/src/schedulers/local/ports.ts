import { once } from "node:events";
import { createServer } from "node:net";

export async function freePort(): Promise<number> {
  return bind(0);
}

export function isTaken(port: number): Promise<boolean> {
  return bind(port).then(
    () => false,
    (error: NodeJS.ErrnoException) => error.code === "EADDRINUSE",
  );
}

async function bind(port: number): Promise<number> {
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  const address = server.address();
  await once(server.close(), "close");
  return typeof address === "object" && address ? address.port : port;
}
