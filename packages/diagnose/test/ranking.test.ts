import { describe, expect, test } from "vitest";
import { explain } from "../src/index.js";
import { filler, fixture, why } from "./support.js";

const samples = fixture("tools.txt")
  .split("\n%% ")
  .slice(1)
  .map((sample) => {
    const [heading, ...lines] = sample.split("\n");
    return [...heading.split(" => "), lines.join("\n")];
  });

test.each(samples)("in the output of %s, finds: %s", (_, expected, log) => {
  expect(why(filler(50) + log).message).toContain(expected);
});

test("gives the line's number and the lines around it", () => {
  const root = why(`${filler(9)}error: the disk label is unknown\nstopping\n${filler(9)}`);
  expect(root.details).toEqual({ line: 10 });
  expect(root.excerpt.split("\n").slice(3, 6)).toEqual([
    "copied part 8 of the site",
    "error: the disk label is unknown",
    "stopping",
  ]);
});

describe("errors that did not stop the run", () => {
  test.each([
    "error: connection refused, retrying in 1s\nconnected\n",
    "curl: (28) Connection timed out\nRetrying in 2 seconds\ndownload complete\n",
    "rm: cannot remove 'out': Permission denied (ignored)\n",
    "warning: cannot find a cache, building everything\n",
  ])("give way: %s", (noise) => {
    expect(why(`${noise}the key "shop" is not defined\nexit status 1`).message).toBe(
      'the key "shop" is not defined',
    );
    expect(why(`the key "shop" is not defined\n${noise}exit status 1`).message).toBe(
      'the key "shop" is not defined',
    );
  });

  test("count when the retries ran out", () => {
    const log = `${"dial tcp 192.0.2.1:80: connect: connection refused, retrying\n".repeat(5)}giving up\nexit status 1`;
    expect(why(log).code).toBe("ECONNREFUSED");
  });

  test("include those of a CI step that passed, or ran afterwards", () => {
    const log =
      '$ setup\nfatal: not a git repository\nThe command "setup" exited with 0.\n$ check\nthe index is not sorted\nThe command "check" exited with 1.\n$ upload\nerror: no reports to upload';
    expect(why(log).message).toBe("the index is not sorted");
  });

  test("include those of an earlier step of GitHub Actions", () => {
    const log =
      "##[group]Run setup\nfatal: not a git repository\n##[group]Run check\nthe index is not sorted\n##[error]Process completed with exit code 1.";
    expect(why(log).message).toBe("the index is not sorted");
  });

  test("include one that is logged all day", () => {
    const routine = `ERROR cannot refresh the banner\n${filler(3)}`.repeat(50);
    expect(
      why(`${routine}ERROR cannot open the ledger\n${filler(3)}ERROR cannot refresh the banner`).message,
    ).toBe("cannot open the ledger");
  });
});

test.each([
  "2026-03-03T10:00:01.1234567Z ",
  "2026-03-03T10:00:01.123456789+00:00 stderr F ",
  "2026/03/03 10:00:01 ",
  "[10:00:01] ",
  "Mar  3 10:00:01 web1 ostree[812]: ",
  "2026-03-03T10:00:01+0000 web1 ostree[812]: ",
  "[   12.345678] ",
  "E0303 10:00:01.123456     812 daemon.go:41] ",
  "Mar 03 10:00:01 web1 kubelet[812]: E0303 10:00:01.123456     812 daemon.go:41] ",
  "web-1  | ",
  "\x1b[1;31m",
  "10%\r55%\r\x1b[K",
])("looks through the prefix %j", (prefix) => {
  expect(why(`${prefix}error: the label is unknown\x1b[0m\r\n`)).toMatchObject({
    message: "error: the label is unknown",
    details: { line: 1 },
  });
});

test("finds an error that a progress bar wrote over", () => {
  expect(why("10%\rerror: the label is unknown\r20%\n").message).toBe("error: the label is unknown");
});

describe("a long line", () => {
  const padding = "volume=data-0 ".repeat(500);

  test.each([
    ["last", `Failed to sync ${padding}: the sandbox is gone`, "the sandbox is gone"],
    ["first", `a.c:1:1: error: no member named total in ${padding}`, "no member named total"],
    [
      "in the middle",
      `${padding} write /data: no space left on device ${padding}`,
      "the disk that holds /data is full",
    ],
    [
      "in the middle of 10 MB",
      `${padding.repeat(700)} write /data: no space left on device ${padding.repeat(700)}`,
      "the disk that holds /data is full",
    ],
  ])("keeps a cause that comes %s", (_, line, cause) => {
    const root = why(line);
    expect(root.message).toContain(cause);
    expect(root.message.length).toBeLessThanOrEqual(300);
    expect(root.details.line).toBe(1);
  });

  test("is masked before it is cut", () => {
    for (let length = 0; length < 400; length += 7) {
      const line = `error: ${"x ".repeat(length)}postgres://shop:hunter2hunter2@db/shop ${"y ".repeat(400 - length)}`;
      expect(JSON.stringify(explain(line))).not.toMatch(/hunt|ter2/);
    }
  });
});

test.each([
  "hello\nworld",
  "Tests run: 31, Failures: 0, Errors: 0\nBUILD SUCCESS",
  "  ✓ fails when the cart is empty\n  ✓ throws TypeError: bad\n2 passing",
  "test errors::cannot_parse ... ok\ntest result: ok. 1 passed; 0 failed",
  "gcc -Werror -c error.c\nCompiling quick-error v1.2.3\ncreated src/failure.js\n0 errors",
  "npm WARN deprecated left-pad@1.0.0: cannot be used any more\nadded 3 packages",
  "error: connection refused, retrying in 1s\nconnected\nserving",
  '{"level":"info","msg":"request done","error":null}',
  '{"status":"succeeded","error":null}',
  "GET /errors/404.html 200\nGET /healthz 200",
  "checking for timeout... no\nsetting timeout to 30",
])("invents no cause for %j", (log) => {
  expect(explain(log)).toMatchObject({ name: "NoCauseFound", cause: null });
});

test("falls back on the announcement when nothing else is said", () => {
  expect(why("Building...\nexit status 1").message).toBe("exit status 1");
});

test("looks through a timestamp and a level that tabs set apart", () => {
  expect(why("2026-03-03T10:00:01.000Z\tFATAL\tthe disk label is unknown").message).toBe(
    "the disk label is unknown",
  );
});

test("leaves PostgreSQL's process id out of the message", () => {
  expect(why("2026-03-03 10:00:01.100 UTC [81] FATAL:  the role is gone").message).toBe(
    "FATAL: the role is gone",
  );
});
