import { createServer } from "node:http";
import { runInNewContext } from "node:vm";
import { describe, expect, it } from "vitest";
import { Failure, fit, rootCause, toEnvelope } from "../src/index.js";
import { envelopeSchema } from "../src/schema.js";

const bytes = (value) => Buffer.byteLength(JSON.stringify(value));
const bare = (thrown, options) => {
  const envelope = toEnvelope(thrown, { stack: false, ...options });
  expect(envelopeSchema.safeParse(envelope).error).toBeUndefined();
  expect(toEnvelope(envelope, options)).toEqual(envelope);
  return envelope;
};
const chain = (depth, link = (message, cause) => new Error(message, { cause })) => {
  let error = new RangeError("the root");
  for (let level = depth - 1; level > 0; level--) error = link(`level ${level}`, error);
  return error;
};

describe("values that are not errors", () => {
  it.each([
    ["boom", "Error", "boom"],
    ["", "Error", "Error"],
    [null, "NonError", "null"],
    [undefined, "NonError", "undefined"],
    [42, "NonError", "42"],
    [10n, "NonError", "10"],
    [Symbol("s"), "NonError", "Symbol(s)"],
    [() => {}, "NonError", "a function"],
    [{ status: 503 }, "NonError", '{"status":503}'],
    [[1, "a"], "NonError", '[1,"a"]'],
    [new Map([["a", 1]]), "NonError", '{"a":1}'],
    [Object.assign(Object.create(null), { message: "bare" }), "Error", "bare"],
    [{ Error: "ErrImagePull", Cause: "not found" }, "ErrImagePull", "not found"],
    [{ Error: "Bare" }, "Bare", "Bare"],
    [{ Cause: "why" }, "Error", "why"],
  ])("reads %o", (thrown, name, message) => {
    expect(bare(thrown)).toEqual({ name, message, cause: null, phase: null });
  });

  it("takes a string cause as a message", () => {
    expect(bare({ message: "top", cause: "why" }).cause).toEqual({
      name: "Error",
      message: "why",
      cause: null,
      phase: null,
    });
  });

  it("keeps unknown fields only on a plain object with all four keys", () => {
    const later = { name: "A", message: "b", cause: null, phase: null, links: [{ url: "http://x" }] };
    expect(bare(later)).toEqual(later);
    expect(bare({ message: "b", links: 1 })).not.toHaveProperty("links");
    expect(bare(Object.assign(new Error("b"), later))).not.toHaveProperty("links");
  });
});

describe("awkward errors", () => {
  it("ends a cycle, but keeps a cause that two members share", () => {
    const [a, b] = [new Error("a"), new Error("b")];
    a.cause = b;
    b.cause = a;
    expect(bare(a).cause).toMatchObject({ message: "b", cause: null });
    const shared = new Error("shared");
    const both = new AggregateError(
      [new Error("x", { cause: shared }), new Error("y", { cause: shared })],
      "both",
    );
    both.errors.push(both);
    expect(bare(both).errors.map((member) => member.cause.message)).toEqual(["shared", "shared"]);
  });

  it("reads an error from another realm, with its frames", () => {
    const foreign = runInNewContext("new TypeError('far', {cause: new RangeError('farther')})");
    expect(toEnvelope(foreign)).toMatchObject({
      name: "TypeError",
      cause: { name: "RangeError", message: "farther" },
      stack: expect.stringMatching(/^ {4}at /),
    });
  });

  it("gives a frozen error a phase without touching it", () => {
    expect(bare(Object.freeze(new Error("cold")), { phase: "boot" })).toMatchObject({
      message: "cold",
      phase: "boot",
    });
  });

  it("loses only the field whose getter throws", () => {
    const error = Object.assign(new Error("kept", { cause: "why" }), { port: 5 });
    for (const key of ["code", "stack", "extra"]) {
      Object.defineProperty(error, key, { enumerable: true, get: () => JSON.parse("{") });
    }
    expect(toEnvelope(error)).toMatchObject({
      message: "kept",
      cause: { message: "why" },
      details: { port: 5 },
    });
  });

  it("survives a revoked proxy anywhere", () => {
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    expect(bare(proxy).name).toBe("NonError");
    for (const key of ["cause", "errors", "details", "hint", "name", "omitted", "issues", "other"]) {
      expect(bare(Object.assign(new Error("top"), { [key]: proxy })).message).toBe("top");
    }
  });

  it("ends a chain that a getter makes up for ever", () => {
    const endless = () => ({
      message: "again",
      get cause() {
        return endless();
      },
    });
    expect(bare(endless()).omitted.cause).toBeGreaterThan(1000);
  });

  it("keeps a validator's map of errors as a detail", () => {
    const error = Object.assign(new Error("invalid"), { errors: { email: "is required" } });
    expect(bare(error).details).toEqual({ errors: '{"email":"is required"}' });
  });

  it("flattens BigInt, Map, Set and Date properties", () => {
    const fields = {
      big: 2n ** 70n,
      map: new Map([["k", 1n]]),
      set: new Set([1]),
      at: new Date(0),
      nan: Number.NaN,
    };
    expect(bare(Object.assign(new Error("x"), fields)).details).toEqual({
      big: "1180591620717411303424",
      map: '{"k":"1"}',
      set: "[1]",
      at: "1970-01-01T00:00:00.000Z",
      nan: "NaN",
    });
  });

  it("drops __proto__ keys", () => {
    const poison = '"__proto__": {"polluted": true}';
    const envelope = bare(
      JSON.parse(`{"name":"A","message":"b","cause":null,"phase":null,${poison},"details":{${poison}}}`),
    );
    expect(JSON.stringify(envelope)).not.toContain("polluted");
    expect(envelope.polluted).toBeUndefined();
  });

  it("reads a DOMException", () => {
    expect(bare(new DOMException("too slow", "TimeoutError"))).toMatchObject({
      name: "TimeoutError",
      message: "too slow",
    });
  });

  it("keeps the first failure of a SuppressedError as the cause", () => {
    const error = Object.assign(new Error("An error was suppressed during disposal"), {
      name: "SuppressedError",
      error: new Error("close failed"),
      suppressed: new Error("write failed"),
    });
    expect(bare(error)).toMatchObject({
      cause: { message: "write failed" },
      suppressed: [{ message: "close failed" }],
    });
  });

  it("names a subclass that sets no name", () => {
    class QuotaError extends Error {}
    expect(bare(new QuotaError("full")).name).toBe("QuotaError");
  });

  it("keeps a stack's frames, but not a message that looks like frames", () => {
    const { stack } = toEnvelope(new Error("failed\n    at fake (fake.js:1:1)"));
    expect(stack).toMatch(/^ {4}at .*capture\.test/);
    expect(stack).not.toContain("fake");
  });

  it("says which addresses refused a connection", async () => {
    const server = createServer().listen(0, "127.0.0.1");
    await new Promise((resolve) => server.once("listening", resolve));
    const { port } = server.address();
    await new Promise((resolve) => server.close(resolve));
    const { connect } = await import("node:net");
    const addresses = ["127.0.0.1", "127.0.0.2"].map((address) => ({ address, family: 4 }));
    const socket = connect({
      host: "both",
      port,
      autoSelectFamily: true,
      lookup: (_, __, done) => done(null, addresses),
    });
    const refused = await new Promise((resolve) => socket.once("error", resolve));
    expect(refused.message).toBe("");
    const envelope = bare(new TypeError("fetch failed", { cause: refused }));
    expect(envelope.cause.message).toBe(
      `connect ECONNREFUSED 127.0.0.1:${port}; connect ECONNREFUSED 127.0.0.2:${port}`,
    );
    const fetched = bare(await fetch(`http://127.0.0.1:${port}`).catch((error) => error));
    expect(rootCause(fetched)).toMatchObject({
      code: "ECONNREFUSED",
      details: { address: "127.0.0.1", port },
    });
  });

  it("lets no NUL, lone surrogate or escape code out", () => {
    const dirty = "\x1b[31mred\x1b[0m\0 \ud800 \x1b]0;title\x07😀\r\nnext";
    const envelope = bare(new Failure(dirty, dirty, { phase: dirty, details: { [dirty]: dirty } }));
    const tidy = "red \ufffd 😀\nnext";
    expect(envelope).toEqual({
      name: tidy,
      message: tidy,
      phase: tidy,
      cause: null,
      details: { [tidy]: tidy },
    });
  });
});

describe("bounds", () => {
  it.each([
    ["cause", undefined],
    ["errors", (message, member) => new AggregateError([member], message)],
  ])("keeps the top and the root of a chain 10,000 deep through %s", (_, link) => {
    const envelope = bare(chain(10_000, link));
    expect(envelope).toMatchObject({ message: "level 1", omitted: { cause: 10_000 - 32 } });
    expect(rootCause(envelope).message).toBe("the root");
    expect(rootCause(toEnvelope(chain(10_000, link))).message).toBe("the root");
  });

  it("keeps the head and the tail of a 50 MB message, and uses the room it has", () => {
    const envelope = toEnvelope(new Error(`HEAD ${"x".repeat(50e6)} TAIL`));
    expect(envelope.message).toMatch(/^HEAD x+ … x+ TAIL$/);
    expect(envelope.omitted.message).toBeGreaterThan(49.9e6);
    expect(bytes(envelope)).toBeLessThanOrEqual(16_384);
    expect(bytes(envelope)).toBeGreaterThan(15_000);
  });

  it("counts the members that it leaves out", () => {
    const members = Array.from({ length: 100_000 }, (_, index) => `member ${index}`);
    const envelope = bare(new AggregateError(members, "many"));
    expect(envelope.errors[0].message).toBe("member 0");
    expect(envelope.errors.length + envelope.omitted.errors).toBe(100_000);
  });

  it("does not follow shared members into an exponential tree", () => {
    const tree = chain(60, (message, member) => new AggregateError([member, member, member], message));
    expect(rootCause(bare(tree)).message).toBe("the root");
  });

  it("cuts everything else before the root cause's words", () => {
    const words = "the disk is full ".repeat(15).trim();
    const noise = "noise ".repeat(500);
    const failure = new Failure("Top", noise, {
      hint: noise,
      excerpt: noise,
      suppressed: [new Error(noise)],
      cause: new Error(noise, { cause: new Failure("Root", words) }),
    });
    const small = fit(failure, 512);
    expect(bytes(small)).toBeLessThanOrEqual(512);
    expect(small).toMatchObject({
      name: "Top",
      cause: { name: "Root", message: words },
      omitted: { cause: 1 },
    });
  });

  it("keeps a possible cause in a termination log's 4,096 bytes", () => {
    const member = (index) =>
      new Failure("Drift", `file ${index}`, { possibleCause: new Error("mkdir failed") });
    const small = fit(
      new AggregateError(
        Array.from({ length: 200 }, (_, index) => member(index)),
        "state",
      ),
      4096,
    );
    expect(small.errors[0].possibleCause.message).toBe("mkdir failed");
  });

  it("never goes under 512 bytes", () => {
    expect(bytes(toEnvelope("x".repeat(5000), { maxBytes: 1 }))).toBeGreaterThan(400);
  });
});

it("knows a thrown class instance by its class and its fields", () => {
  class Problem {
    status = 503;
    request = { body: "private" };
  }
  expect(toEnvelope(new Problem())).toEqual({
    name: "NonError",
    message: "Problem",
    cause: null,
    phase: null,
    details: { status: 503 },
  });
  expect(toEnvelope(new Response()).message).toMatch(/Response$/);
});

it("a long list that fits stays whole, and so do the details after it", () => {
  const ids = Array.from({ length: 3000 }, (_, n) => n % 1000);
  const { details } = toEnvelope({ message: "x", details: { ids, host: "db1" } });
  expect(details).toEqual({ ids: JSON.stringify(ids), host: "db1" });
});
