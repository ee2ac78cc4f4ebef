import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { describe, expect, it } from "vitest";
import { Failure, inPhase, toEnvelope, toError } from "../src/index.js";
import { envelopeSchema, reportSchema } from "../src/schema.js";

const otherCopy = createRequire(import.meta.url)("@failform/error-envelope");

describe("Failure", () => {
  it("is an Error that keeps its cause as given, and stringifies as its envelope", () => {
    const cause = { message: "why" };
    const failure = new Failure("Broken", "it broke", {
      phase: "boot",
      cause,
      retryable: false,
      details: { n: 1, none: undefined },
    });
    expect(failure).toBeInstanceOf(Error);
    expect(failure.cause).toBe(cause);
    expect(JSON.parse(JSON.stringify(failure))).toEqual({
      name: "Broken",
      message: "it broke",
      phase: "boot",
      cause: { name: "Error", message: "why", cause: null, phase: null },
      retryable: false,
      details: { n: 1 },
      stack: expect.stringMatching(/^ {4}at /),
    });
  });

  it("is recognised across copies, while subclasses stay distinct", () => {
    class Special extends Failure {}
    expect(otherCopy.Failure).not.toBe(Failure);
    expect(new otherCopy.Failure("A", "b") instanceof Failure).toBe(true);
    expect(new Special("A", "b") instanceof otherCopy.Failure).toBe(true);
    expect(new Special("A", "b") instanceof Special).toBe(true);
    expect(new Failure("A", "b") instanceof Special).toBe(false);
    expect([new Error("x"), null, "x"].some((value) => value instanceof Failure)).toBe(false);
  });

  it("comes back from an envelope with a real cause chain", () => {
    const root = {
      name: "KeyError",
      message: "'x'",
      cause: null,
      phase: null,
      stack: '  File "a.py", line 1',
    };
    const envelope = {
      name: "Top",
      message: "top",
      phase: "run",
      cause: root,
      hint: "h",
      suppressed: [root],
    };
    const error = toError(envelope);
    expect(error.cause).toBeInstanceOf(Failure);
    expect(toEnvelope(error)).toEqual(envelope);
  });
});

describe("inPhase", () => {
  it("returns what the work returns", async () => {
    expect(inPhase("a", () => 1)).toBe(1);
    expect(await inPhase("a", async () => 2)).toBe(2);
  });

  it("rethrows the same frozen object, with the innermost phase, for every copy", async () => {
    const error = Object.freeze(new Error("x"));
    const work = inPhase("outer", async () =>
      inPhase("inner", () => {
        throw error;
      }),
    );
    await expect(work).rejects.toBe(error);
    expect(toEnvelope(error, { phase: "fallback" }).phase).toBe("inner");
    expect(otherCopy.toEnvelope(new Error("wrap", { cause: error })).cause.phase).toBe("inner");
  });

  it("leaves a phase that the error has", async () => {
    const error = await inPhase("outer", () => Promise.reject(new Failure("A", "b", { phase: "own" }))).catch(
      (thrown) => thrown,
    );
    expect(toEnvelope(error).phase).toBe("own");
  });
});

describe("the schemas", () => {
  const level = { name: "A", message: "b", cause: null, phase: null };
  const nested = (depth) => Array.from({ length: depth - 1 }).reduce((cause) => ({ ...level, cause }), level);

  it("keep unknown fields at every level", () => {
    const data = { ...level, later: 1, cause: { ...level, later: 2 } };
    const report = {
      specversion: "1.0",
      id: "1",
      source: "s",
      type: "failform.failure.v1",
      time: "2026-01-01T00:00:00Z",
      later: 3,
      data,
    };
    expect(reportSchema.parse(report)).toEqual(report);
  });

  it.each([{ message: "" }, { cause: "text" }, { phase: undefined }, { details: { a: {} } }])(
    "refuse %j",
    (change) => {
      expect(envelopeSchema.safeParse({ ...level, ...change }).success).toBe(false);
    },
  );

  it("take 32 levels, and refuse more without overflowing the stack", () => {
    expect(envelopeSchema.safeParse(nested(32)).success).toBe(true);
    for (const depth of [33, 100_000])
      expect(envelopeSchema.safeParse(nested(depth)).error.message).toContain("at most 32 deep");
  });
});

it("has a root entry that imports nothing from outside the package", async () => {
  const { build } = await import("esbuild");
  const entry = new URL("../dist/lib/index.js", import.meta.url);
  expect(readFileSync(entry, "utf8")).toContain("toEnvelope");
  const { metafile } = await build({
    entryPoints: [entry.pathname],
    bundle: true,
    write: false,
    metafile: true,
    platform: "browser",
  });
  expect(Object.keys(metafile.inputs).filter((input) => !input.includes("dist/lib/"))).toEqual([]);
});
