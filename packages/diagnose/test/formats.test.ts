import { readdirSync } from "node:fs";
import { rootCause, summarize } from "@failform/error-envelope";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { explain } from "../src/index.js";
import { filler, fixture, levels, why } from "./support.js";

const recorded = (name) => fixture(`formats/recorded/${name}.txt`);
const written = fixture("formats/written.txt")
  .split("\n%% ")
  .slice(1)
  .map((sample) => {
    const [heading, ...lines] = sample.split("\n");
    const [title, parts] = heading.split(" => ");
    return { title, parts: parts.split(" && "), text: lines.join("\n") };
  });
const sample = (title) => written.find((one) => one.title === title).text;

// By the start of a recording's name, so that each way to print one failure must give the same answer.
const RECORDED = {
  "tofu-provisioner": ["terraform_data.kiln, main.tf line 2", "the kiln door is open"],
  "tofu-validation": ["between 1 and 35, as the vault keeps nothing for longer. (var.days is 90)"],
  "tofu-references": ["main.tf line 3", '"zone" has not been declared'],
  "ansible-command": ['task "Activate" failed on localhost caused by licence file is for another host'],
  "ansible-loop": ["for /no/night.toml", "cat: /no/night.toml: No such file"],
  "ansible-rescue": ['task "Check the threads"', "see the errors above", "Assertion failed: 1 > 2"],
  "ansible-undefined": ["Show the zone", "'kiln_zone' is undefined"],
  "ansible-syntax": ["syntax.yml line 3", "module/action 'debgu'"],
  "helm4-template": ["nil pointer", ".Values.metrics.port", "_helpers.tpl:1:36"],
  "helm4-schema": ["schema", "missing property 'image'"],
  "npm-403": ["403 Forbidden - GET http://registry.example/secret"],
  "npm-404": ["404 Not Found - GET http://registry.example/nope"],
  "npm-ci": ["are in sync", "Missing: weft@1.0.0"],
  "npm-eresolve": ['peer weft@"^1.0.0" from shuttle@1.0.0, but found weft@2.0.0'],
  "npm-run": ['Missing script: "biuld"'],
  "npm-script": ["caused by looking for the compiler; no bobbin headers"],
  "npm-target": ["No matching version found for weft@9"],
  pip: ["pip could not build ./py", "bobbin-config is not on the PATH"],
  "dpkg-overwrite": ["plover-b.deb", "also in package plover-a"],
  "dpkg-depends": ["heron (>= 2)", "heron is not installed"],
};
const recordings = readdirSync(new URL("fixtures/formats/recorded", import.meta.url)).map((file) => {
  const title = file.replace(".txt", "");
  const [, parts] = Object.entries(RECORDED).find(([start]) => title.startsWith(start));
  return { title, parts, text: recorded(title) };
});
const samples = [...recordings, ...written];

describe.each([
  ["alone", (text) => text],
  ["after other lines, with CRLF", (text) => (filler(50) + text).replaceAll("\n", "\r\n")],
  ["with a CI system's timestamps", (text) => text.replace(/^/gm, "[2026-01-05T10:00:00.123Z] ")],
  ["indented", (text) => text.replace(/^(?![A-Z]\S\S \d\d |\d\d|#\d)/gm, "    ")],
])("%s", (_, pasted) => {
  test.each(samples)("finds the reason in: $title", ({ parts, text }) => {
    const summary = summarize(explain(pasted(text)));
    for (const part of parts) expect(summary).toContain(part);
  });
});

describe("Terraform", () => {
  test("lists the other errors beside the first, and says where that is", () => {
    const envelope = explain(recorded("tofu-references"));
    expect(envelope.details).toEqual({ source: "main.tf line 3" });
    expect(envelope.errors).toHaveLength(2);
    expect(summarize(envelope.errors[1])).toContain('"none" has not been declared');
  });

  test("blames the user for an error in the configuration, and nobody for a provider's", () => {
    expect(why(recorded("tofu-validation"))).toMatchObject({ fault: "user", retryable: false });
    expect(why(sample("an error that only follows from a later one")).retryable).toBeUndefined();
  });

  test("does not blame the constraints when the registry cannot be reached", () => {
    const text =
      "│ Error: Failed to query available provider packages\n│\n│ could not connect to the registry";
    expect(why(text).fault).not.toBe("user");
  });

  test("finds no failure in a warning, whatever it says", () => {
    const text =
      "╷\n│ Warning: Deprecated\n│\n│ error: this cannot be used, and will fail\n╵\nApply complete!";
    expect(explain(text).name).toBe("NoCauseFound");
  });
});

describe("Ansible", () => {
  const failed = 'TASK [Probe] ***\nfatal: [a]: FAILED! => {"msg": "permission denied"}\n';
  const recap = (count) => `\nPLAY RECAP ***\na : ok=2 changed=0 unreachable=0 failed=${count} rescued=1\n`;

  test.each([
    ["ignored", `${failed}...ignoring\n`],
    ["rescued", failed + recap(0)],
    [
      "ignored for a whole loop",
      'failed: [a] (item=1) => {"msg": "not found"}\nok: [a] => (item=2)\n...ignoring',
    ],
    ["retried until it worked", "FAILED - RETRYING: [a]: Wait (2 retries left).\nok: [a]\n"],
  ])("finds no failure in a task that was %s", (_, text) => {
    expect(explain(text).name).toBe("NoCauseFound");
  });

  test("is not misled by a later run that went well", () => {
    expect(why(failed + recap(1) + recap(0)).message).toBe("permission denied");
  });

  test("names the task and the host, and lists the other hosts", () => {
    const envelope = explain(`${failed}fatal: [b]: FAILED! => {"msg": "the shelf is full"}`);
    expect(envelope.details).toEqual({ task: "Probe", inventoryHost: "a" });
    expect(envelope.errors.map(({ message }) => message)).toEqual([
      "permission denied",
      "b: the shelf is full",
    ]);
  });

  test("does not take an ignored probe long ago for the cause", () => {
    const text = `${failed}...ignoring\n${filler(40)}TASK [Check] ***\nfatal: [a]: FAILED! => {"msg": "The check failed"}`;
    expect(why(text).message).toBe("The check failed");
  });

  test("reads a result that is far longer than a line may be", () => {
    const result = {
      cmd: "x".repeat(50_000),
      msg: "non-zero return code",
      stderr: "no gas",
      stdout: "y".repeat(50_000),
    };
    expect(why(`fatal: [a]: FAILED! => ${JSON.stringify(result)}`).message).toBe("no gas");
  });

  test("masks a secret in what it quotes", () => {
    const text =
      'failed: [a] (item=password=hunter2hunter2) => {"msg": "no login at https://me:hunter2hunter2@a.example"}';
    expect(JSON.stringify(explain(text))).not.toContain("hunter2");
  });
});

describe("JSON in a message", () => {
  test("puts the words before it above its most specific code and message", () => {
    const inner = JSON.stringify({ error: { code: "ConeTooSoft", message: "The cone 6 is too soft." } });
    const outer = { error: { code: "Failed", message: "See the details.", details: [{ message: inner }] } };
    expect(levels(explain(`could not fire the kiln: ${JSON.stringify(outer)}`))).toEqual([
      "Error: could not fire the kiln",
      "ConeTooSoft: The cone 6 is too soft.",
    ]);
  });

  test("keeps a cause that is known by the words before it", () => {
    const text =
      'error: curl: (22) The requested URL returned error: 404 {"error":"there is nothing at this address"}';
    expect(why(text).code).toBe("DOWNLOAD_NOT_FOUND");
    expect(why(text).message).toContain("nothing at this address");
  });

  test.each([
    'TypeError: cannot read the cone of {"message":"hello to all of you"}',
    'AssertionError: expected {"error":"the gas is off again"} to be empty',
  ])("leaves alone: %s", (text) => {
    expect(levels(explain(text))).toEqual([text]);
  });
});

test("finds no failure in the status of a unit that runs", () => {
  const text =
    "● fail2ban.service - Ban hosts that failed to log in\n   Loaded: loaded (/lib/a.service)\n   Active: active (running)";
  expect(explain(text).name).toBe("NoCauseFound");
});

test("gives a solver's hint to no other problem", () => {
  expect(why("Problem: I cannot install the package, as it requires root").hint ?? "").not.toContain(
    "repository",
  );
});

test("gives the line of a step's own output", () => {
  expect(why(sample("BuildKit")).details.line).toBe(5);
});

test("a rule of the user's wins over the block that its line is in", () => {
  const rules = [{ name: "ProfileUnread", match: "reading the tables" }];
  expect(why(sample("BuildKit"), { rules }).name).toBe("ProfileUnread");
});

test.each([
  ["lists", `Error: {"error":${"[".repeat(200_000)}`],
  ["objects", `fatal: [a]: FAILED! => ${'{"results":['.repeat(50_000)}`],
  ["strings", `Error: ${'{"error":"'.repeat(3000)}`],
  [
    "YAML",
    `fatal: [a]: FAILED! =>\n${Array.from({ length: 1000 }, (_, n) => `${" ".repeat(n + 1)}a:`).join("\n")}`,
  ],
  ["results", 'fatal: [a]: FAILED! => {"stderr": "'.repeat(500)],
])("answers for %s nested very deeply", (_, text) => {
  expect(explain(text).details?.budgetMs).toBeUndefined();
});

test.each(["Error: it broke\n│", "CREATE_FAILED  AWS::S3::Bucket  Logs  it broke", "npm error it broke"])(
  "answers within its budget for a log that is all: %s",
  (lines) => {
    expect(why(`${lines}\n`.repeat(30_000)).message).toContain("it broke");
  },
);

test("any pieces of these formats give an answer with a short root", () => {
  const whole = samples.map(({ text }) => text).join("\n");
  const piece = fc.tuple(fc.nat(whole.length), fc.nat(900)).map(([at, count]) => whole.slice(at, at + count));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 5 }), (pieces) => {
      const { message } = rootCause(explain(pieces.join("\n")));
      expect(message.length).toBeGreaterThan(0);
      expect(message.length).toBeLessThanOrEqual(300);
    }),
    { numRuns: 300 },
  );
});
