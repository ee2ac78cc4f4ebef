import { Readable } from "node:stream";
import { eventually } from "@failform/test-support/receiver";
import { stall } from "@failform/test-support/stall";
import Fastify from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { limitUploads } from "../src/uploads.js";

async function start(limits) {
  const app = Fastify({ forceCloseConnections: true, bodyLimit: 800 });
  const seen = { bytes: 0, closed: 0 };
  app.addContentTypeParser("*", { parseAs: "buffer" }, async (_request, body) => body);
  app.addHook("preParsing", limitUploads({ bytes: 1000, stallMs: 600_000, wholeMs: 600_000, ...limits }));
  app.addHook("preParsing", async ({ raw }, reply) => {
    raw.on("data", ({ length }) => (seen.bytes += length));
    reply.raw.on("close", () => seen.closed++);
  });
  app.post("/", async ({ body }) => String(body.length));
  onTestFinished(() => app.close());
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  const stalled = async (bytes) => {
    const expected = seen.bytes + bytes;
    const upload = stall(url, bytes);
    await eventually(() => expect(seen.bytes).toBe(expected));
    return upload;
  };
  const post = async (bytes) => (await fetch(url, { method: "POST", body: Buffer.alloc(bytes) })).status;
  return { url, seen, stalled, post };
}

test("the upload that has held the most for longest makes room, and the others can still finish", async () => {
  const { stalled, post } = await start();
  const [large, small] = [await stalled(700), await stalled(100)];
  expect(await post(700)).toBe(200);
  expect(await large.answer).toMatchObject({
    status: 408,
    headers: { "retry-after": "1", connection: "close" },
  });
  small.upload.end(" ");
  expect(await small.answer).toMatchObject({ status: 200, text: "101" });
});

test("uploads that finished, were too large or were given up hold no room", async () => {
  const { seen, stalled, post } = await start();
  expect([await post(700), await post(900)]).toEqual([200, 413]);
  (await stalled(700)).upload.destroy();
  await eventually(() => expect(seen.closed).toBe(3));
  const both = [await stalled(490), await stalled(490)];
  for (const { upload } of both) upload.end(" ");
  expect(await Promise.all(both.map(({ answer }) => answer))).toMatchObject([
    { status: 200 },
    { status: 200 },
  ]);
});

test.each([
  [{ stallMs: 50 }, "no more of the body came for 0.05 seconds"],
  [{ wholeMs: 50 }, "the body took over 0.05 seconds"],
])("%j ends a stalled upload", async (limits, why) => {
  const { url } = await start(limits);
  expect(await stall(url, 10).answer).toMatchObject({ status: 408, text: expect.stringContaining(why) });
});

test("a body that an earlier hook decoded is still taken", async () => {
  const app = Fastify();
  onTestFinished(() => app.close());
  app.addHook("preParsing", async () => Object.assign(Readable.from(["[1]"]), { receivedEncodedLength: 4 }));
  app.addHook("preParsing", limitUploads());
  app.post("/", async ({ body }) => body);
  const headers = { "content-type": "application/json" };
  expect((await app.inject({ method: "POST", url: "/", headers, payload: "WzFd" })).json()).toEqual([1]);
});
