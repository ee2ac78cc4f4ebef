import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, it } from "vitest";
import { fingerprint, render, summarize, toEnvelope, toError } from "../src/index.js";
import { envelopeSchema } from "../src/schema.js";

const published = JSON.parse(
  readFileSync(new URL("../../../schema/envelope.schema.json", import.meta.url), "utf8"),
);
const isValid = new Ajv({ allowUnionTypes: true }).compile(published);

const SECRET = "s3cr3t-value";
const fragments = [
  "TOKEN=",
  "password: ",
  '"',
  "'",
  "\\",
  " ",
  "\n",
  "\0",
  "\ud800",
  "😀",
  "語",
  "\x1b[31m",
  "://u:",
  "@",
  "Bearer ",
  "***",
  "…",
  SECRET,
];
const piece = fc.oneof(fc.constantFrom(...fragments), fc.string({ maxLength: 8 }));
const text = fc
  .tuple(fc.array(piece, { maxLength: 8 }), fc.constantFrom(1, 1, 1, 30, 600))
  .map(([pieces, times]) => pieces.join("").repeat(times));
const label = text.map((value) => value.replaceAll(SECRET, "x"));
const junk = fc.anything({
  maxDepth: 2,
  withBigInt: true,
  withMap: true,
  withSet: true,
  withDate: true,
  withNullPrototype: true,
  withTypedArray: true,
});

const { thrown } = fc.letrec((tie) => {
  const value = fc.oneof({ arbitrary: text, weight: 4 }, junk);
  const fields = {
    name: fc.oneof(label, junk),
    message: value,
    cause: tie("thrown"),
    phase: fc.oneof(label, junk),
    fault: label,
    code: value,
    retryable: junk,
    hint: value,
    excerpt: value,
    stack: text,
    details: fc.oneof(fc.dictionary(text, value, { maxKeys: 4 }), junk),
    errors: fc.array(tie("thrown"), { maxLength: 3 }),
    suppressed: fc.array(tie("thrown"), { maxLength: 2 }),
    possibleCause: tie("thrown"),
    omitted: fc.dictionary(fc.constantFrom("cause", "message", "x"), fc.oneof(fc.nat(), junk)),
    later: value,
  };
  return {
    thrown: fc.oneof(
      { maxDepth: 2 },
      value,
      fc.record(fields, { requiredKeys: ["name", "message", "cause", "phase"] }),
      fc.record(fields, { requiredKeys: [] }).map((own) => Object.assign(new Error("e"), own)),
    ),
  };
});

const settings = { seed: Number(process.env.PROPERTY_SEED ?? 20_260_101), numRuns: 400 };

it("always gives a valid, clean, masked envelope that fits, and a second pass changes nothing", () => {
  const property = fc.property(thrown, fc.constantFrom(512, 700, 4096, 16_384), (value, maxBytes) => {
    const options = { maxBytes, secrets: [SECRET] };
    const envelope = toEnvelope(value, options);
    const json = JSON.stringify(envelope);
    expect(envelope.message).not.toBe("a value that cannot be read");
    expect(Buffer.byteLength(json)).toBeLessThanOrEqual(maxBytes);
    expect(envelopeSchema.safeParse(envelope).error).toBeUndefined();
    expect(isValid(JSON.parse(json))).toBe(true);
    expect(json.replaceAll("\\\\", "")).not.toMatch(/\\u0000|\\u001b|\\ud[89a-f]/);
    expect(json).not.toContain(SECRET);
    expect(JSON.parse(json)).toEqual(envelope);
    expect(toEnvelope(envelope, options)).toEqual(envelope);
    expect(toEnvelope(JSON.parse(json))).toEqual(envelope);
  });
  fc.assert(property, settings);
});

it("summarizes in one bounded line, renders without escape codes, and keeps a fingerprint through toError", () => {
  const property = fc.property(thrown, fc.integer({ min: 1, max: 400 }), (value, maxLength) => {
    const envelope = toEnvelope(value);
    expect(summarize(envelope, maxLength)).toMatch(new RegExp(`^[^\\n]{1,${maxLength}}$`));
    expect(render(envelope, { width: maxLength })).not.toContain("\x1b");
    expect(fingerprint(toEnvelope(toError(envelope), { maxBytes: 1e6 }))).toBe(fingerprint(envelope));
  });
  fc.assert(property, { ...settings, numRuns: 100 });
});
