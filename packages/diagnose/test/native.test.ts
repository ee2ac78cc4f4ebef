import { describe, expect, test } from "vitest";
import { explain } from "../src/index.js";
import { filler, levels, why } from "./support.js";

describe("device-connector-error.json", () => {
  const entry = (stage, name, message, cause) =>
    JSON.stringify({
      [`${stage}_exception_info`]: {
        exception_name: name,
        exception_message: message,
        exception_cause: cause,
      },
    });
  const first = entry("provision", "ProvisioningError", "", "MaasStorageError('no disks on \"abc\"')");

  test("gives the first entry, with later ones beside it", () => {
    const envelope = explain(first + entry("runtest", "RecoveryError", "stuck", null));
    expect(levels(envelope)).toEqual([
      "ProvisioningError: ProvisioningError",
      'MaasStorageError: no disks on "abc"',
    ]);
    expect(envelope).toMatchObject({
      phase: "provision",
      suppressed: [{ name: "RecoveryError", phase: "test", cause: null }],
    });
  });

  test("salvages an entry that is half written", () => {
    const half = entry("cleanup", "RecoveryError", "the machine is stuck", null).split(" stuck")[0];
    expect(explain(first + half).suppressed).toMatchObject([
      { name: "RecoveryError", message: "the machine is" },
    ]);
    expect(explain('{"provision_exception_info": {"excep').name).toBe("NoCauseFound");
  });

  test("keeps the connector's name above a known cause", () => {
    const text = entry(
      "provision",
      "ProvisioningError",
      String.raw`b'ssh: connect to host 192.0.2.5 port 22: No route to host\r\n'`,
      null,
    );
    expect(levels(explain(text))).toEqual([
      "ProvisioningError: ssh: connect to host 192.0.2.5 port 22: No route to host",
      "HostUnreachable: there is no route to 192.0.2.5:22",
    ]);
  });

  test.each([
    ["CalledProcessError(255, ['ssh', 'a'])", "command ['ssh', 'a'] exited with code 255"],
    ["TimeoutExpired(['sh'], 120)", "command ['sh'] timed out after 120 seconds"],
    ["OSError(28, 'No space left on device')", "No space left on device"],
    ["KeyError('a', 'b')", "'a', 'b'"],
  ])("reads the cause %s", (repr, message) => {
    expect(why(entry("provision", "ProvisioningError", "failed", repr))).toMatchObject({
      name: repr.split("(")[0],
      message,
    });
  });
});

describe("Error and Cause", () => {
  test.each([
    [{ Error: "OutOfStock", Cause: "item 7 is sold out" }, ["OutOfStock: item 7 is sold out"]],
    [{ Error: "OutOfStock" }, ["OutOfStock: OutOfStock"]],
    [
      { Error: "States.TaskFailed", Cause: '{"Error":"OutOfStock","Cause":"sold out"}' },
      ["States.TaskFailed: States.TaskFailed", "OutOfStock: sold out"],
    ],
    [
      { Error: "Lambda.Unknown", Cause: '{"errorType":"KeyError","errorMessage":"item"}' },
      ["Lambda.Unknown: Lambda.Unknown", "KeyError: item"],
    ],
    [{ Error: "starting\nerror: item 7 is sold out\nbye" }, ["Error: error: item 7 is sold out"]],
  ])("reads %j alone, indented, and as Floe logs it", (value, expected) => {
    const logged = `I, [2026-03-03T10:00:01 #9]  INFO -- : [1f] order (failure) - output: ${JSON.stringify(value)}`;
    for (const text of [JSON.stringify(value), JSON.stringify(value, null, 2), filler(3) + logged])
      expect(levels(explain(text))).toEqual(expected);
  });

  test("a pull failure gets the catalogue's root", () => {
    const text = JSON.stringify({
      Error: "ErrImagePull",
      Cause: 'failed to pull image "a.example/web:9": a.example/web:9: not found',
    });
    expect(explain(text)).toMatchObject({ name: "ErrImagePull", cause: { name: "ImageNotFound" } });
  });
});

describe("a degraded node's condition", () => {
  const reason =
    'unexpected on-disk state validating against rendered-worker-1: content mismatch for file "/etc/a"; possible root cause: error: mkdir(boot/loader.1): Operation not permitted';
  const condition = (node) => `Node ${node} is reporting: ${JSON.stringify(reason)}`;

  test.each([
    condition("w1"),
    `    Message:  ${condition("w1")}, ${condition("w1")}`,
    JSON.stringify({ conditions: [{ message: condition("w1") }] }, null, 2),
  ])("is unescaped, and its guess stays a guess: %s", (text) => {
    expect(levels(explain(text))).toEqual([
      "NodeDegraded: node w1 is degraded",
      "UnexpectedOnDiskState: unexpected on-disk state validating against rendered-worker-1",
      'Error: content mismatch for file "/etc/a"',
    ]);
    expect(why(text).possibleCause).toMatchObject({
      name: "FinalizationFailed",
      message: "error: mkdir(boot/loader.1): Operation not permitted",
      code: "EPERM",
    });
  });

  test("has one member for each node", () => {
    expect(explain(`${condition("w1")}, ${condition("w2")}`)).toMatchObject({
      message: "2 nodes are degraded",
      errors: [{ details: { node: "w1" } }, { details: { node: "w2" } }],
    });
  });
});

describe("a Deis exception", () => {
  const exception =
    'error: (app::deploy): (app::deploy): There was a problem deploying v3. Rolling back process types to release v2.\nThere was a problem while deploying v3 of shop-web. Additional information:\nsecret "db" not found';

  test.each([
    exception,
    JSON.stringify(exception),
    JSON.stringify({ version: 3, failed: true, exception }),
    JSON.stringify({ detail: exception.slice(7) }),
  ])("loses its prefixes: %s", (text) => {
    expect(levels(explain(text))).toEqual([
      "DeployFailed: There was a problem deploying v3. Rolling back process types to release v2.",
      "Error: There was a problem while deploying v3 of shop-web.",
      'MissingSecret: secret "db" not found',
    ]);
  });
});

describe("an envelope", () => {
  const envelope = {
    name: "JobFailed",
    message: "x".repeat(400),
    phase: "test",
    later: [1],
    cause: { name: "A", message: "connection refused", cause: null, phase: null },
  };
  const report = {
    specversion: "1.0",
    id: "1",
    source: "a",
    type: "failform.failure.v1",
    time: "2026-03-03T10:00:01Z",
    data: envelope,
  };

  test.each([
    ["alone", JSON.stringify(envelope, null, 2)],
    ["after a byte order mark", `\ufeff${JSON.stringify(envelope)}`],
    ["in a report", JSON.stringify(report)],
    [
      "last in a file of reports",
      `${JSON.stringify({ ...report, data: envelope.cause })}\n${JSON.stringify(report)}\n`,
    ],
    ["in a --json line of a log", `error: other\n${JSON.stringify({ status: "failed", error: envelope })}`],
  ])("is read as itself %s", (_, text) => {
    expect(explain(text)).toEqual(envelope);
  });
});
