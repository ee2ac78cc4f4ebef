import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { freePort } from "./free-port.mjs";

/**
 * A loopback server that records what is posted to it, until the test ends. `receiver.answer` gives each
 * request's `{status, headers, body}`, and may be replaced at any time. A body of bytes is sent as it is,
 * and any other as JSON.
 */
export async function startReceiver(answer = () => ({})) {
  const receiver = { url: "", requests: [], answer };
  const server = createServer(async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => undefined);
    if (bytes === undefined) return;
    const { url: path, headers } = incoming;
    const request = { path, headers, bytes, body: bytes.toString(), at: performance.now() };
    receiver.requests.push(request);
    const reply = await receiver.answer(request);
    request.status = reply.status ?? 200;
    const body = reply.body instanceof Uint8Array ? reply.body : JSON.stringify(reply.body ?? {});
    response.writeHead(request.status, reply.headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(receiver, {
    url: `http://127.0.0.1:${server.address().port}`,
    /** What it answered 200 to, with batches taken apart. */
    taken: () =>
      receiver.requests.filter(({ status }) => status === 200).flatMap(({ body }) => JSON.parse(body)),
  });
}

/** An answer that asks for CloudEvents in batches. */
export const TAKES_BATCHES = { headers: { "accept-post": "application/cloudevents-batch+json" } };

/** The URL of a loopback port that was just given up. */
export async function deadUrl() {
  return `http://127.0.0.1:${await freePort()}`;
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 45_000, interval: 25 });
}
