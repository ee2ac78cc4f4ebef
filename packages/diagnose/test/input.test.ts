import { gzipSync } from "node:zlib";
import { rootCause } from "@failform/error-envelope";
import { envelopeSchema } from "@failform/error-envelope/schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { explain, explainStream } from "../src/index.js";
import { filler, fixture, levels, wordings } from "./support.js";

const LOG = "démarrage 🚀\nerror: le fichier «données» est vide\nexit status 1\n";
const utf16 = (text) => Buffer.from(text, "utf16le");
const pieces = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.slice(n * size, (n + 1) * size));

test.each([
  ["UTF-8", Buffer.from(LOG)],
  ["strings", LOG],
  ["CRLF", Buffer.from(LOG.replaceAll("\n", "\r\n"))],
  ["CR", Buffer.from(LOG.replaceAll("\n", "\r"))],
  ["a byte order mark", Buffer.from(`\ufeff${LOG}`)],
  ["UTF-16LE", utf16(`\ufeff${LOG}`)],
  ["UTF-16BE", utf16(`\ufeff${LOG}`).swap16()],
  ["gzip", gzipSync(LOG)],
  ["gzipped UTF-16", gzipSync(utf16(`\ufeff${LOG}`))],
  ["gzip of several members", Buffer.concat([gzipSync(LOG.slice(0, 20)), gzipSync(LOG.slice(20))])],
  ["the NULs of a truncated file", Buffer.concat([Buffer.alloc(9000), Buffer.from(LOG)])],
])("reads %s, however it is split", async (_, input) => {
  for (const size of [1, 7, 1e6]) expect(await explainStream(pieces(input, size))).toEqual(explain(LOG));
});

test.each([
  ["little-endian", utf16(LOG)],
  ["big-endian", utf16(LOG).swap16()],
  ["long", utf16(LOG + filler(200))],
  ["gzipped", gzipSync(utf16(LOG))],
  ["after the NULs of a truncated file", Buffer.concat([Buffer.alloc(9000), utf16(LOG)])],
])("refuses UTF-16 with no mark, and says how to convert it: %s", async (_, input) => {
  for (const size of [7, 1e6]) {
    expect(await explainStream(pieces(input, size))).toMatchObject({
      name: "NoCauseFound",
      message: "the input looks like UTF-16 with no byte order mark",
      code: "BINARY_INPUT",
      hint: expect.stringContaining("iconv -f UTF-16LE -t UTF-8"),
    });
  }
});

test("does not misread UTF-16 with no mark that has little ASCII either", async () => {
  expect(await explainStream([utf16("ошибка: файл не найден\n")])).toMatchObject({
    code: "BINARY_INPUT",
    hint: expect.stringContaining("UTF-16 needs a byte order mark"),
  });
});

test("reads a log in which NULs part some names", async () => {
  expect((await explainStream([`${"src/a.c\0".repeat(50)}\nerror: no target\n`])).message).toBe(
    "error: no target",
  );
});

test("says that gzip was cut short, wherever it is cut, and offers what it read as a guess", async () => {
  const packed = gzipSync(`error: cannot warm the cache\n${filler(20)}fatal: the disk is gone\n`);
  for (let length = 2; length < packed.length; length++)
    expect(rootCause(await explainStream([packed.subarray(0, length)])).name).toBe("LogCutShort");
  const { possibleCause } = await explainStream([packed.subarray(0, -30)]);
  expect(possibleCause.message).toBe("error: cannot warm the cache");
});

test("reads gzip that was cut short to its last line, however it is split", async () => {
  const log = filler(30_000) + LOG;
  for (const size of [100, 1e6]) {
    const { possibleCause } = await explainStream(pieces(gzipSync(log).subarray(0, -6), size));
    expect(possibleCause).toEqual(explain(log));
  }
});

test("never takes gzip with a changed byte for a whole log", async () => {
  const packed = gzipSync(filler(20) + LOG);
  // Bytes 3 to 9 of the header say nothing of the text.
  for (let at = 10; at < packed.length; at++) {
    const read = await explainStream([packed.with(at, packed[at] ^ 0x55)]).catch((error) => error);
    expect(read.code ?? read.name).toMatch(/^(?:Z_DATA_ERROR|LogCutShort)$/);
  }
});

test("reads past invalid UTF-8", async () => {
  expect((await explainStream([Buffer.from("error: caf\xe9 is closed", "latin1")])).message).toBe(
    "error: caf\ufffd is closed",
  );
});

test.each([
  ["", "EMPTY_INPUT"],
  [" \n\r\n", "EMPTY_INPUT"],
  [Buffer.alloc(5000), "BINARY_INPUT"],
  [Buffer.from(Array.from({ length: 5000 }, (_, n) => (n * 167) % 256)), "BINARY_INPUT"],
])("says when the input is empty or binary (%#)", async (input, code) => {
  expect(await explainStream([input])).toMatchObject({ name: "NoCauseFound", code });
});

test("stops reading binary input, and closes it", async () => {
  let isClosed = false;
  function* endless() {
    try {
      for (;;) yield Buffer.alloc(1000, 1);
    } finally {
      isClosed = true;
    }
  }
  expect((await explainStream(endless())).code).toBe("BINARY_INPUT");
  expect(isClosed).toBe(true);
});

test.each([LOG, gzipSync(filler(9000))])("rejects when the stream fails (%#)", async (start) => {
  async function* broken() {
    yield start;
    throw new Error("the pipe broke");
  }
  await expect(explainStream(broken())).rejects.toThrow("the pipe broke");
});

test("finds a traceback early in a long, noisy log, wherever the blocks divide it", async () => {
  const noise = `ERROR cannot refresh banner 7\n${filler(20)}`.repeat(5000);
  for (const lines of [2230, 2235, 2240]) {
    const log = filler(lines) + fixture("python-chain.txt") + noise;
    const envelope = await explainStream(pieces(log, 50_000));
    expect(levels(envelope)).toEqual(levels(explain(fixture("python-chain.txt"))));
    expect(rootCause(envelope).details.line).toBe(lines + 7);
    expect(envelope).toEqual(explain(log));
  }
});

test("any mixture of logs gives a valid envelope with a short root", () => {
  const files = ["tools.txt", "python-group.txt", "java.txt", "node-aggregate.txt"];
  const lines = [...files.flatMap((name) => fixture(name).split("\n")), ...wordings.map(({ text }) => text)];
  const run = fc
    .tuple(fc.nat(lines.length), fc.nat(30))
    .map(([at, count]) => lines.slice(at, at + count).join("\n"));
  const piece = fc.oneof(
    run,
    fc.string({ unit: "binary" }),
    fc.json(),
    fc.constantFrom("\n", "\r", ": ", '{"Error":"', 'Node a is reporting: "', "(app::deploy): "),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (parts) => {
      const envelope = envelopeSchema.parse(explain(parts.join("")));
      expect(rootCause(envelope).message.length).toBeLessThanOrEqual(300);
    }),
    { seed: 3, numRuns: 400 },
  );
});
