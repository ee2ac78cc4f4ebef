import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { fingerprint, rootCause, summarize } from "@failform/error-envelope";
import { envelopeSchema } from "@failform/error-envelope/schema";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { explain } from "../src/index.js";
import { fixture, why } from "./support.js";

/** From kubectl 1.34, on the lab's cluster. */
const recorded = (name) => fixture(`kubectl/${name}.txt`);
const flattened = (text) => text.replace(/^ +/gm, "").replace(/ +/g, " ");

/** Each starts with `=== what it is | the root's name | a pattern for the summary`. */
const written = fixture("kubectl/written.txt")
  .split(/^=== /m)
  .slice(1)
  .map((sample) => {
    const [title, ...lines] = sample.split("\n");
    const [what, name, words] = title.split("|").map((part) => part.trim());
    return { what, name, words: new RegExp(words, "i"), text: lines.join("\n") };
  });

describe("a written paste", () => {
  test.for(written)("$what", ({ name, words, text }) => {
    const answer = explain(text);
    expect(`${rootCause(answer).name} | ${summarize(answer)}`).toMatch(new RegExp(`^${name} `));
    expect(summarize(answer)).toMatch(words);
    expect(summarize(explain(text.replaceAll("\n", "\r\n")))).toBe(summarize(answer));
  });
});

describe("recorded output", () => {
  test.for([
    ["missing-image", "ImageNotFound", /Failed to pull image/],
    ["multi-line", "KeyError", /KeyError: PORT/],
    ["never-live", "ProbeFailed", /Liveness probe failed: pool is stuck/],
    ["out-of-memory", "OOMKilled", /Reason: +OOMKilled/],
    ["cold", "ResourceFailed", /cannot light the burner/],
    ["stuck", "StuckTerminating", /has finalizers remaining/],
    ["scaler", "AutoscalerMetricsUnavailable", /ScalingActive/],
  ])("the description of %s gives %s and its line, even with no alignment", ([object, name, line]) => {
    const text = recorded(`${object}.describe`);
    const root = why(text);
    expect(root.name).toBe(name);
    expect(text.split("\n")[root.details.line - 1]).toMatch(line);
    expect(why(flattened(text)).name).toBe(name);
  });

  test("a healthy pod has no failure, though it has a warning", () => {
    expect(explain(recorded("good-deployment.describe")).name).toBe("NoCauseFound");
  });

  test("one fault has one fingerprint in every form", () => {
    const tables = ["all", "wide", "new"].map((layout) => recorded(`missing-image.events-${layout}`));
    const pod = parse(recorded("missing-image.yaml"));
    const texts = [
      ...tables,
      ...tables.map((table) => flattened(table).replace(/^.*\n/, "")),
      recorded("missing-image.yaml"),
      JSON.stringify(pod),
      JSON.stringify({ apiVersion: "v1", items: [pod], kind: "List" }, null, 4),
    ];
    const expected = fingerprint(explain(recorded("missing-image.describe")));
    expect(texts.map((text) => fingerprint(explain(text)))).toEqual(texts.map(() => expected));
  });

  test("the answer does not depend on the clock", () => {
    const answers = [0, Date.UTC(2050, 0)].map((now) => {
      const clock = vi.spyOn(Date, "now").mockReturnValue(now);
      const answer = explain(recorded("never-live.describe"));
      clock.mockRestore();
      return answer;
    });
    expect(answers[0]).toEqual(answers[1]);
  });
});

test("a secret in an event is masked", () => {
  const row =
    "Warning  SyncFailed  5s  sync-controller  cannot reach postgres://app:hunter2hunter2@db.example/vats";
  expect(JSON.stringify(explain(row))).not.toContain("hunter2");
});

test("any mixture of pasted lines gives a valid envelope", () => {
  const texts = [...written.map(({ text }) => text), recorded("missing-image.yaml")];
  const run = fc
    .tuple(fc.constantFrom(...texts), fc.nat(12), fc.nat(20))
    .map(([text, from, count]) => text.split("\n").slice(from, from + count));
  fc.assert(
    fc.property(fc.array(run, { maxLength: 5 }), (runs) => {
      expect(envelopeSchema.safeParse(explain(runs.flat().join("\n"))).error).toBeUndefined();
    }),
    { numRuns: 300 },
  );
});

test.for([
  "  Warning  Failed  5m  kubelet  boom\n",
  "State: Waiting\nReason: x\n",
  "Status: x\nMessage: x\n a\n",
  "p 0/1 Error 0 5m\n",
  'status: "False": : ] {\n',
  `status:\n conditions:\n ${"- ".repeat(10_000)}\n`,
])("2 MiB of marked lines stay within the budget (%#)", (lines) => {
  expect(explain(lines.repeat(2 ** 21 / lines.length)).details?.budgetMs).toBeUndefined();
});

test("the YAML parser is loaded only when there is YAML to read", () => {
  const script = `
    import { createRequire } from "node:module";
    import { explain } from "@failform/diagnose";
    const isLoaded = () => Object.keys(createRequire(import.meta.url).cache).some((path) => path.includes("/yaml/"));
    explain("error: no such thing");
    const before = isLoaded();
    console.log(before, explain(process.argv[1]).name, isLoaded());`;
  const cwd = fileURLToPath(new URL("..", import.meta.url));
  const args = ["--input-type=module", "-e", script, recorded("missing-image.yaml")];
  expect(execFileSync(process.execPath, args, { cwd, encoding: "utf8" })).toBe("false ErrImagePull true\n");
});

describe("a failure that the cluster tries again", () => {
  const event = (message) =>
    `  Warning  FailedMount  12s (x8 over 77s)  kubelet  MountVolume.SetUp failed: ${message}`;

  test.for([
    ['secret "signing" not found', false],
    ["the volume's mode is not supported", false],
    ["the filer is temporarily unavailable", true],
    ["the filer said 7", undefined],
  ])("is retryable only by its own words: %s", ([message, retryable]) => {
    expect(why(event(message)).retryable).toBe(retryable);
  });

  test("is cut to fit, and keeps the fingerprint of its whole message", () => {
    const [one, other] = ["left", "right"].map((word) =>
      explain(
        event(
          `${"the filer hums, ".repeat(15)}${word} shelf, ${"the filer hums, ".repeat(15)}its mode is not supported`,
        ),
      ),
    );
    expect(one.message).toBe(other.message);
    expect(one.message.length).toBeLessThanOrEqual(300);
    expect(fingerprint(one)).toBe(one.groupKey);
    expect(fingerprint(one)).not.toBe(fingerprint({ ...one, groupKey: undefined }));
  });
});

test("an object that stopped warning long ago gives way to one that still does", () => {
  const table = (age) => `LAST SEEN   TYPE      REASON        OBJECT      MESSAGE
${age}         Warning   FailedMount   pod/old     MountVolume.SetUp failed for volume "c" : configmap "c" not found
4s          Warning   Unhealthy     pod/web-0   Liveness probe failed: HTTP probe failed with statuscode: 500`;
  expect([why(table("58m")).name, why(table("90s")).name]).toEqual(["ProbeFailed", "FailedMount"]);
});

test("a kill for memory counts for a pod that runs again, unless its log has a cause", () => {
  const pod = `Name:         web-0
Status:       Running
Containers:
  web:
    State:          Running
      Started:      Mon, 01 Dec 2025 10:00:05 +0000
    Last State:     Terminated
      Reason:       OOMKilled
      Exit Code:    137
    Ready:          True
    Restart Count:  1
Events:  <none>
`;
  expect(why(pod).name).toBe("OOMKilled");
  expect(why(`${pod}$ kubectl logs web-0\npq: password authentication failed for user "app"`).name).toBe(
    "PasswordRejected",
  );
});

test("an event's message goes on over Vault's empty lines", () => {
  const event = `  Warning  UpdateFailed  41s (x14 over 9m)   syncer  cannot read the secret: Error making API request.

URL: GET https://vault.example:8200/v1/kv/data/db
Code: 503. Errors:

* Vault is sealed`;
  expect(summarize(explain(event))).toMatch(/sealed/);
});
