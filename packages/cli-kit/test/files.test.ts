import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { InputError, parseDuration } from "../src/command/index.js";
import { readDocument, readDocuments } from "../src/files/index.js";

const saved = (name, content) => join(scratch({ [name]: content }), name);
const utf16 = (text) => Buffer.from(text, "utf16le");

async function refusal(name, content, use = (source) => source) {
  const path = saved(name, content);
  const error = await readDocument(path)
    .then(use)
    .then(
      () => expect.unreachable(),
      (thrown) => thrown,
    );
  expect(error).toBeInstanceOf(InputError);
  return (error.errors ?? [error]).map(({ message }) => message.replaceAll(path, name)).join("\n");
}

describe.each([
  ["job.yaml", "name: 実験 é 😀\nscript: |\n  one\n  two\n"],
  ["job.json", '{\n"name": "実験 é 😀",\n"script": "one\\ntwo\\n"\n}\n'],
])("%s as people save it", (name, text) => {
  it.each([
    ["plain", text],
    ["with a BOM", `\ufeff${text}`],
    ["with CRLF", text.replaceAll("\n", "\r\n")],
    ["with CR", text.replaceAll("\n", "\r")],
    ["as UTF-16", utf16(`\ufeff${text}`)],
    ["as big-endian UTF-16", utf16(`\ufeff${text}`).swap16()],
    ["with a final Ctrl-Z", `${text}\x1a`],
  ])("%s", async (_, content) => {
    expect((await readDocument(saved(name, content))).value).toEqual({
      name: "実験 é 😀",
      script: "one\ntwo\n",
    });
  });
});

it("takes a replacement character in UTF-16 as the text that it is", async () => {
  const source = await readDocument(saved("a.yaml", utf16("\ufeffa: \ufffd\n")));
  expect(source.value).toEqual({ a: "\ufffd" });
});

it("says so when a file may be UTF-16 with no byte order mark", async () => {
  await expect(readDocument(saved("a.yaml", utf16("a: 1\n")))).rejects.toMatchObject({
    message: expect.stringContaining("UTF-16 with no byte order mark"),
    hint: "save it as UTF-8 text",
  });
});

it("reads several documents, JSON Lines, comments and flow YAML", async () => {
  const values = async (name, text) => (await readDocuments(saved(name, text))).map(({ value }) => value);
  const both = [{ a: 1 }, { a: 2 }];
  expect(await values("a.yaml", "---\na: 1\n---\n# nothing\n---\na: 2\n")).toEqual(both);
  expect(await values("a.log", '{"a":1}\n\n{"a":2}\n')).toEqual(both);
  expect(await values("a.json", '// why\n{"a": 1,}')).toEqual([{ a: 1 }]);
  expect(await values("a.conf", "{a: 1}")).toEqual([{ a: 1 }]);
});

it("reads YAML 1.1 on request, without dates or base 60", async () => {
  const path = saved("a.yaml", "mode: 0644\nskip: yes\nday: 2026-01-02\nat: 12:30\n");
  expect((await readDocument(path, { yaml: "kubernetes" })).value).toEqual({
    mode: 420,
    skip: true,
    day: "2026-01-02",
    at: "12:30",
  });
});

it("reads a lab's file as PyYAML does", async () => {
  const path = saved("a.yaml", "a: n\nb: no\nid: 4e3872\nsize: 1.5e+3\nmode: 0644\nb: on\n");
  expect((await readDocument(path, { yaml: "python" })).value).toEqual({
    a: "n",
    b: true,
    id: "4e3872",
    size: 1500,
    mode: 420,
  });
});

describe.each(["standard", "kubernetes", "python"])("in %s YAML", (yaml) => {
  const words =
    "22.10 22.1 0123 no True 1e3 1.5e+3 0x1F 12:30 2024-01-01 1_000 12345678901234567890 .inf -0".split(" ");
  const parse = async (text, schema) => (await readDocument(saved("a.yaml", text), { yaml })).parse(schema);

  it("text is kept as typed, in values and in keys", async () => {
    const text = words.map((word) => `${word}: ${word}`).join("\n");
    expect(await parse(text, z.record(z.string(), z.string()))).toEqual(
      Object.fromEntries(words.map((word) => [word, word])),
    );
  });

  it("one anchor is text in one place and a number in another", async () => {
    const text = "a: &a {x: &x 1.50, 2.10: 1}\nb: {<<: *a}\nc: {*x : [*x]}\nd: *x";
    const schema = z.object({
      a: z.object({ x: z.number() }),
      b: z.record(z.string(), z.string()),
      c: z.record(z.string(), z.union([z.string(), z.array(z.string())])),
      d: z.union([z.string(), z.number()]),
    });
    expect(await parse(text, schema)).toEqual({
      a: { x: 1.5 },
      b: { x: "1.50", "2.10": "1" },
      c: { "1.50": ["1.50"] },
      d: 1.5,
    });
  });
});

it("keeps JSON's numbers as typed where text is meant, also behind a pipe", async () => {
  const source = await readDocument(saved("a.json", '{"a": 22.10, "b": 1e3, "n": 22.10}'));
  const schema = z
    .looseObject({ a: z.string() })
    .pipe(z.object({ a: z.string(), b: z.string(), n: z.number() }));
  expect(source.parse(schema)).toEqual({ a: "22.10", b: "1e3", n: 22.1 });
  expect(() => source.parseExactly(schema)).toThrow("a: must be text, not a number; put it in quotes");
});

it("keeps __proto__ as a plain key", async () => {
  for (const name of ["a.json", "a.yaml"]) {
    const { value } = await readDocument(
      saved(name, '{"__proto__": {"a": 1}, b: 1}'.replace("b", name === "a.json" ? '"b"' : "b")),
    );
    expect(value.a).toBeUndefined();
    expect(Object.keys(value)).toEqual(["__proto__", "b"]);
  }
});

const bomb = Array.from(
  { length: 12 },
  (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : "x")}]`,
).join("\n");

it.each(
  [
    ["a.yaml", "", "a.yaml is empty"],
    ["a.yaml", "# only this\n", "a.yaml is empty"],
    ["a.yaml", Buffer.from("a: 1\nb: caf\xe9\n", "latin1"), "a.yaml:2: the text is not valid UTF-8"],
    [
      "a.yaml",
      Buffer.from([0x1f, 0x8b, 8, 0, 0, 0]),
      "a.yaml is not a text file, or is UTF-16 with no byte order mark",
    ],
    ["a.yaml", "a:\n\tb: 1\n", "a.yaml:2:1: not valid YAML: Tabs are not allowed as indentation"],
    ["a.yaml", "a:\u00a01\nb: 2\n", "a.yaml:1:3: this is a no-break space (U+00A0); type a plain space"],
    ["a.yaml", "```yaml\na: 1\n```\n", "a.yaml:1:1: remove the Markdown fence (```) around the text"],
    ["a.json", "```json\n{}\n```\n", "a.json:1:1: remove the Markdown fence (```) around the text"],
    ["a.yaml", "a: 1\na: 2\n", "a.yaml:2:1: the field a is given twice"],
    ["a.yaml", "- x: {1.1: a, 1.10: b, '1.1': c}\n", "a.yaml:1:24: the field 1.1 is given twice"],
    ["a.yaml", "a: 1\n---\nb: 2\n", "a.yaml:3:1: expected one document, but a second starts here"],
    [
      "a.yaml",
      "a: !vault x\n",
      "a.yaml:1:4: not valid YAML: Unresolved tag; if this is text, put it in quotes",
    ],
    [
      "a.yaml",
      "pin: |swordfish",
      "a.yaml:1:7: not valid YAML: Block scalar header includes extra characters; if this is text, put it in quotes",
    ],
    [
      "a.yaml",
      "pin: *swordfish",
      "a.yaml:1:6: not valid YAML: Unresolved alias (the anchor must be set before the alias); if this is text, put it in quotes",
    ],
    ["a.yaml", bomb, "a.yaml:1:1: its aliases expand more than 1000 times"],
    ["a.yaml", "a: &a [*a]", "a.yaml:1:1: nested more than 200 deep"],
    ["a.yaml", `a: ${"[".repeat(1e6)}`, "a.yaml:1:204: nested more than 200 deep"],
    ["a.yaml", "- ".repeat(1e6), "a.yaml:1:401: nested more than 200 deep"],
    ["a.json", "[".repeat(1e6), "a.json:1:201: nested more than 200 deep"],
    ["a.json", '{"a": 1\n "b": 2}', "a.json:2:2: not valid JSON: expected a comma"],
    ["a.json", '{"a": 1,\n"a": 2}', 'a.json:2:1: the field "a" is given twice'],
    ["a.json", '{"a": [1', "a.json:1:9: not valid JSON: expected a closing ], but the text ends"],
    [
      "a.json",
      "{“a”: 1}",
      "a.json:1:2: not valid JSON: unexpected “ (U+201C); text needs straight double quotes",
    ],
    ["a.json", " ".repeat(17 * 2 ** 20), "a.json is larger than the limit of 16 MiB"],
  ].map(([name, content, message]) => ({ name, content, message })),
)("refuses with $message", async ({ name, content, message }) => {
  expect(await refusal(name, content)).toBe(message);
});

it("says why a path cannot be read", async () => {
  await expect(readDocument("/nonexistent/a.yaml")).rejects.toThrow(
    "cannot read /nonexistent/a.yaml: no such file or directory",
  );
  await expect(readDocument("/")).rejects.toThrow("cannot read /: it is a folder");
});

it("names the line and field of every schema problem", async () => {
  const step = z.strictObject({ run: z.string(), wait: z.union([z.number(), z.string()]).optional() });
  const parse = (source) => source.parse(z.object({ queue: z.string(), steps: z.array(step) }));
  expect(
    (await refusal("a.yaml", "steps:\n  - run: []\n  - run: a\n    wiat: 1\n    wait: []\n", parse)).split(
      "\n",
    ),
  ).toEqual([
    "a.yaml:1:1: queue: is required",
    "a.yaml:2:5: steps[0].run: must be text, not a list",
    "a.yaml:5:5: steps[1].wait: must be a number or text",
    "a.yaml:4:5: steps[1].wiat: is not a known field",
  ]);
  expect(await refusal("a.json", '{"queue": "q",\n "steps": [\n  {}]}', parse)).toBe(
    "a.json:3:3: steps[0].run: is required",
  );
});

it("parses seconds and durations, and nothing else", () => {
  expect(["90", "0.5", "90s", "1h30m", "250ms", "7d"].map(parseDuration)).toEqual([
    90_000, 500, 90_000, 5_400_000, 250, 604_800_000,
  ]);
  for (const text of ["", "-1", "soon", "1.2.3", "1m30", "5 m", "."])
    expect(() => parseDuration(text)).toThrow("Give seconds");
});

it("reads numbers in a key that is a list, and in an ordered map", async () => {
  const { value } = await readDocument(saved("a.yaml", "? [1, 2]\n: !!omap [x: 1]\n"));
  expect(value).toEqual({ "[ 1, 2 ]": new Map([["x", 1]]) });
});
