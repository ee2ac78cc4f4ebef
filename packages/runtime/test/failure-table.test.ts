import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Failure } from "@failform/error-envelope";
import { scratch } from "@failform/test-support/executables";
import ts from "typescript";
import { expect, test } from "vitest";
import { FailureTable } from "../src/failure-table.js";

const entries = {
  DiskFull: { phase: "store", fault: "infrastructure", retryable: true, meaning: "No room" },
  Stopped: { phase: { varies: "the caller's" }, meaning: "It was stopped" },
};
const failures = new FailureTable(entries);

test("an error has the fields of its name, and a stack that starts at the caller", () => {
  const error = failures.error("DiskFull", "no room in /var", { hint: "free some" });
  expect(error).toBeInstanceOf(Failure);
  expect(error).toMatchObject({ name: "DiskFull", phase: "store", fault: "infrastructure", retryable: true });
  expect(error.stack.split("\n")[1]).toContain("failure-table.test.ts");
  expect([
    failures.is(error, "DiskFull"),
    failures.is(error, "Stopped"),
    failures.is(null, "Stopped"),
  ]).toEqual([true, false, false]);
});

test("an envelope holds only what has a value", () => {
  const facts = { phase: "drain", hint: undefined, details: { node: "a", pod: undefined } };
  expect(failures.envelope("Stopped", "it stopped", facts)).toStrictEqual({
    name: "Stopped",
    message: "it stopped",
    cause: null,
    phase: "drain",
    details: { node: "a" },
  });
});

test("a name that is not in the table does not compile, nor does a field that disagrees with it", () => {
  const table = fileURLToPath(new URL("../src/failure-table.js", import.meta.url));
  const lines = [
    `import { FailureTable } from ${JSON.stringify(table)};`,
    `const failures = new FailureTable(${JSON.stringify(entries)});`,
    'failures.error("Stopped", "", { phase: "drain" });',
    'failures.error("DiskFul", "");',
    'failures.envelope("DiskFull", "", { fault: "user" });',
    'failures.envelope("Stopped", "", { fault: "user" });',
  ];
  const file = join(scratch({ "use.mts": lines.join("\n") }), "use.mts");
  const program = ts.createProgram([file], {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    lib: ["lib.es2023.d.ts"],
    types: [],
  });
  const source = program.getSourceFile(file);
  const refused = program
    .getSemanticDiagnostics(source)
    .map(({ start }) => lines[source.getLineAndCharacterOfPosition(start).line]);
  expect(refused).toEqual(lines.slice(3));
});
