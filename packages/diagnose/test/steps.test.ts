import { rootCause } from "@failform/error-envelope";
import { envelopeSchema } from "@failform/error-envelope/schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { explain } from "../src/index.js";
import { Log } from "../src/lines/log.js";
import { fixture } from "./support.js";
import { rustPanic, TRACES } from "./traces.js";

// Ranking tries some hundred patterns on each of a bounded number of lines, whatever the size of the log.
const FIXED_STEPS = 150_000;
const STEPS_PER_CHARACTER = 3;

/** A step is a look at a line, or a try of a pattern. Past the limit it throws, which also ends an endless loop. */
function explainInSteps(text) {
  const limit = FIXED_STEPS + STEPS_PER_CHARACTER * text.length;
  const { at } = Log.prototype;
  const { exec } = RegExp.prototype;
  let steps = 0;
  const counted = (original) =>
    function (argument) {
      if (++steps > limit) throw new Error(`${limit} steps were not enough for ${text.length} characters`);
      return original.call(this, argument);
    };
  Log.prototype.at = counted(at);
  RegExp.prototype.exec = counted(exec);
  try {
    return explain(text, { budgetMs: Infinity });
  } finally {
    Log.prototype.at = at;
    RegExp.prototype.exec = exec;
  }
}

function expectToEnd(text) {
  const envelope = envelopeSchema.parse(explainInSteps(text));
  expect(rootCause(envelope).message.length).toBeLessThanOrEqual(300);
}

const SAMPLES = {
  ...Object.fromEntries(Object.entries(TRACES).map(([name, trace]) => [name, trace(3, 1)])),
  "Java, with a suppressed exception": fixture("java.txt"),
  "a Python group": fixture("python-group.txt"),
  "a Python script's command": `cp: cannot stat 'a'\n${TRACES.Python(1, 1).replace("ValueError", "CalledProcessError")}`,
  "a Node.js aggregate": fixture("node-aggregate.txt"),
  "a Rust panic": rustPanic(2),
  "a pull":
    "Error: 2 errors occurred while pulling:\n * initializing source docker://a: denied\n * b: denied\n",
  "a wrapped sentence": `src/a.js\n  1:2  error  bad\nCMake Error at a.txt:3 (message):\n  ${"word ".repeat(13)}a\n  b\n`,
  "a failed test": "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: total = 3, want 4\nFAIL\n",
  "a failed step": '$ make\nerror: cannot build, retrying\nThe command "make" exited with 2.\n',
  "the catalogue":
    'failed to pull image "a:1": rpc error: code = Unknown desc = dial tcp a:1: connection refused\n',
  "a record's list of errors":
    '{"level":50,"err":{"message":"a","errors":[{"message":"b","cause":"c"},{"message":"d"}]}}\n',
  "a device connector's file":
    '{"provision_exception_info": {"exception_name": "A", "exception_cause": "B(1, \'c\')"}}\n',
  "a node's condition":
    'Node a is reporting: "unexpected on-disk state validating against b: c; possible root cause: d", \n',
  "a Deis exception":
    "(app::deploy): There was a problem deploying v2.\nThere was a problem while deploying a. Additional information:\nb\n",
};

/** The sample, with a run of its lines or of its characters repeated to some size. */
const stretched = (sample) =>
  fc
    .tuple(fc.boolean(), fc.nat(), fc.integer({ min: 1, max: 12 }), fc.constantFrom(5000, 100_000))
    .map(([byLine, position, count, size]) => {
      const parts = byLine ? sample.split(/(?<=\n)/) : [...sample];
      const start = position % parts.length;
      const run = parts.slice(start, start + count).join("");
      return parts.toSpliced(start, 0, run.repeat(size / run.length)).join("");
    });

test.each(Object.entries(SAMPLES))(
  "%s is read in steps in line with its size, however it is stretched",
  (_, sample) => {
    fc.assert(fc.property(stretched(sample), expectToEnd), { seed: 14, numRuns: 12, endOnFailure: true });
  },
);

test.each(Object.entries(TRACES))(
  "%s is read in steps in line with its size, at any depth",
  (name, trace) => {
    // The indentation of Node.js grows with each level.
    const levels = fc.integer({ min: 1, max: name === "Node.js" ? 400 : 4000 });
    fc.assert(
      fc.property(fc.noBias(levels), fc.integer({ min: 1, max: 2 }), (depth, frames) =>
        expectToEnd(trace(depth, frames)),
      ),
      { seed: 14, numRuns: 4, endOnFailure: true },
    );
  },
);

const nested = (opening, closing) => `${opening.repeat(15_000)}{}${closing.repeat(15_000)}`;

test.each([
  ["a Cause", nested('{"Error":"A","Cause":', "}")],
  ["an envelope", nested('{"name":"A","message":"b","cause":', "}")],
  ["a list of errors", `{"level":50,"err":${nested('{"message":"a","errors":[', "]}")}}`],
])("%s may be nested deeper than the call stack", (_, text) => expectToEnd(text));
