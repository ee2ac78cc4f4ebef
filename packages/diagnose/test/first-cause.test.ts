import { summarize } from "@failform/error-envelope";
import { describe, expect, test } from "vitest";
import { explain } from "../src/index.js";
import { levels, why } from "./support.js";

const log = (...lines) => lines.join("\n");

describe("of several failures", () => {
  test.each([
    ["a cancelled context", "error waiting for container: context canceled"],
    ["a wait that ran out", "Error: UPGRADE FAILED: timed out waiting for the condition"],
    ["what was being done", 'Error: failed to create cluster "lab"'],
    ["a pointer to the log", "ERROR: the installation stopped, see the errors above"],
    ["a file that was never written", "cat: out.json: No such file or directory"],
    ["an upload with nothing in it", "ERROR: No files to upload"],
  ])("the reason wins over %s", (_, later) => {
    expect(why(log('invalid zone "north-9"', later)).message).toBe('invalid zone "north-9"');
  });

  test("a server's death wins over the client that then misses it", () => {
    const root = why(
      log(
        "db-1   | 2026-03-03 10:00:01.009 UTC [1] FATAL:  the glaze table's files are of another version",
        "db-1 exited with code 1",
        "api-1  | Error: getaddrinfo ENOTFOUND db",
      ),
    );
    expect(root).toMatchObject({ message: expect.stringContaining("another version"), details: { line: 1 } });
  });

  test("a refused connection wins over a harmless error before it", () => {
    expect(
      why(log("ERROR cannot refresh the banner", "dial tcp 192.0.2.1:80: connect: connection refused")),
    ).toMatchObject({
      name: "ConnectionRefused",
      retryable: true,
    });
  });

  test("the first of equal errors in a row wins", () => {
    const text = log(
      "error: the ref 'a' already exists",
      "From scm.example:shop",
      "error: some refs are not valid",
    );
    expect(why(text).details.line).toBe(1);
  });

  test("what was retried to the end wins over giving up", () => {
    const retry = "error when moving kiln-1 (will retry after 5s): the shelf must keep two pots";
    const text = log(
      retry,
      "moving kiln-1",
      retry,
      "error: unable to empty the shelf: global timeout reached: 5m0s",
    );
    expect(why(text).message).toContain("must keep two pots");
  });

  test("an error of hours ago gives way", () => {
    const text = log(
      "2026-03-03 03:00:00 UTC [7] ERROR:  write /data/a: no space left on device",
      "2026-03-03 09:00:00 UTC [9] ERROR:  the ledger is not accepting entries",
    );
    expect(why(text).details.line).toBe(2);
  });

  test.each([
    [
      "Could not fetch URL https://wheels.example/simple/a/: There was a problem confirming the ssl certificate: certificate verify failed: certificate has expired - skipping",
      "CertificateExpired",
    ],
    [
      "WARNING: Retrying (Retry(total=0, connect=None)) after connection broken by 'NewConnectionError(': [Errno 111] Connection refused')': /simple/a/",
      "ConnectionRefused",
    ],
  ])("an index that cannot be reached is no missing package: %s", (warning, name) => {
    const missing = log(
      "ERROR: Could not find a version that satisfies the requirement a (from versions: none)",
      "ERROR: No matching distribution found for a",
    );
    expect(why(log(warning, missing))).toMatchObject({ name, hint: expect.any(String) });
    expect(why(missing).name).toBe("PackageNotFound");
  });
});

describe("a failed test", () => {
  test.each([
    ["systemd's bullet", "● weir.service - Weir level logger"],
    ["systemd's cross", "× weir.service - Weir level logger"],
    ["OSTree's bullet", "● fedora:fedora/41/x86_64/iot"],
    ["Ansible's retry", "FAILED - RETRYING: [pier-1]: Wait for the test page (2 retries left)."],
    ["Jenkins' last line", "Finished: FAILURE"],
    ["the console's", "[FAILED] Failed to start weir.service - Weir level logger."],
  ])("is not %s, even after tests", (_, line) => {
    expect(levels(explain(log("12 tests passed", "error: the port is not a number", line)))).toEqual([
      "Error: error: the port is not a number",
    ]);
  });

  test("is a cross only in a test run", () => {
    expect(explain(log("✓ adds up", "✖ rounds down", "2 tests ran")).name).toBe("TestFailed");
    expect(explain(log("✓ built", "✖ the stack is in use by another")).name).toBe("Error");
  });
});

describe("a warning", () => {
  const warning = "WARNING: could not reach the archive of segment 7";

  test("that keeps coming is the answer of a service that goes on", () => {
    const text = log(warning, warning, "LOG:  checkpoint complete").replace(
      /^/gm,
      "2026-03-03 10:00:01 UTC [3] ",
    );
    expect(why(text)).toMatchObject({ message: warning, guessed: true });
  });

  test("is the answer when only an exit follows it", () => {
    expect(why(log("starting", warning, "stopping", "exit status 1")).message).toBe(warning);
  });

  test.each([
    log(warning, "copied 14 files", "done"),
    log(warning, warning, "BUILD SUCCESS"),
    log("WARNING: connect ECONNREFUSED 192.0.2.1:80, using the cache", "Successfully installed a-1.0"),
    log("starting", "WARNING: the old format is deprecated and cannot be used for long"),
    log("upgrade.go:153: [debug] preparing upgrade for alerts", "STATUS: deployed"),
  ])("is no cause of a good run: %j", (text) => {
    expect(explain(text).name).toBe("NoCauseFound");
  });
});

test.each([
  "2026-03-03T10:00:01.118201Z\terror\t",
  "2026-03-03 10:00:01.104512 E | ",
  "[2026-03-03T10:00:01,007][ERROR][o.e.b.Boot ] ",
  "2026-03-03T10:00:01.100000Z 0 [ERROR] [MY-010119] [Server] ",
  "2026-03-03T10:00:01.310+0000 E STORAGE  [main] ",
  "2026/03/03 10:00:01 [error] 31#31: *8822 ",
  "2026-03-03 10:00:01,100 - shop.kiln - ERROR - ",
  "ERROR:shop.kiln:",
  "kiln     | [ERROR] ",
  "build\tRun make\t2026-03-03T10:00:01.1234567Z ##[error]",
  "[    4.951842] ignition[702]: ERROR ",
])("reads the level in the prefix %j", (prefix) => {
  expect(summarize(explain(`${prefix}the kiln went cold\n`))).toBe("the kiln went cold");
});

test("reads MongoDB's records", () => {
  const record = {
    t: { $date: "2026-03-03" },
    s: "F",
    msg: "Cannot start",
    attr: { error: { errmsg: "the kiln is cold" } },
  };
  expect(levels(explain(JSON.stringify(record)))).toEqual(["Error: Cannot start", "Error: the kiln is cold"]);
});

describe("a known cause that the run got over", () => {
  const refused = "dial tcp 192.0.2.5:5432: connect: connection refused";

  test.each([
    ["a connection", log(`ERROR ${refused}`, "connected to the database", "error: no such glaze")],
    ["more work", log(`ERROR ${refused}`, "INFO running migrations", "FATAL error: no such glaze")],
    ["a command that succeeded", log(refused, "Apply complete!", "error: no such glaze")],
    [
      "its being only by the way",
      log("find: '/root': Permission denied", "checking", "error: no such glaze"),
    ],
    ["its being prose", log(`I thought of "${refused}", but I get:`, "```", "error: no such glaze", "```")],
  ])("gives way after %s", (_, text) => {
    expect(why(text).message).toBe("error: no such glaze");
  });

  test("is not got over by a failure that quotes a success", () => {
    const text = log(refused, 'error: no line of the log says "ready to accept connections"');
    expect(why(text).name).toBe("ConnectionRefused");
  });

  test("gives way in an earlier run of Terraform that a good one followed", () => {
    const box = (heading) => log("╷", `│ Error: ${heading}`, "│ ", "│   with kiln.a,", "╵");
    const runs = [
      box("Inconsistent dependency lock file"),
      "$ terraform init",
      "Terraform has been successfully initialized!",
    ];
    expect(why(log(...runs, "$ terraform apply", box("the kiln is cold"))).message).toContain(
      "the kiln is cold",
    );
  });

  test("still wins where the program only shut down", () => {
    const text = log(`ERROR ${refused}`, "INFO shutting down", "FATAL failed to start");
    expect(why(text)).toMatchObject({ name: "ConnectionRefused", retryable: true });
  });

  test.each([
    log("=== RUN   TestRetry", refused, "--- PASS: TestRetry (0.00s)", "PASS", "ok  \tshop\t0.01s"),
    log(refused, "Tests:       4 passed, 4 total"),
    log(refused, "connected to the database", "listening on :8080"),
  ])("is at most a guess of a good run: %j", (text) => {
    expect(why(text)).toMatchObject({ guessed: true, message: refused });
  });
});
