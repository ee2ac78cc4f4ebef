import { describe, expect, test } from "vitest";
import { explain, recognise } from "../src/index.js";
import { levels, why } from "./support.js";

const lines = (...all) => all.join("\n");

describe("words that are only mentioned", () => {
  test.each([
    `AssertionError: assert 'ok' == 'No space left on device'`,
    `AssertionError: assert 'No space left on device' in 'ok'`,
    `error: expected error "dial tcp 127.0.0.1:1: connect: connection refused", got nil`,
    `error: got <nil>, want "Get \\"http://db\\": connection refused"`,
    "error: want connection refused, got nil",
    "AssertionFailedError: expected: <No space left on device> but was: <ok>",
    `AssertionError: expected 'ok' to include 'No space left on device'`,
    `error: it stopped, and there is no "No space left on device" anywhere`,
    `error: it stopped. I thought it was out of memory`,
  ])("are no known cause: %s", (text) => {
    const root = why(text);
    expect(root.name).not.toBe("NoCauseFound");
    expect(root.code).toBeUndefined();
  });

  test.each([
    `AssertionError: assert 'No space left on device' == 'ok'`,
    `error: expected no error, got "No space left on device"`,
    `error: expected "ok", got "No space left on device"`,
    `error: unexpected error: "No space left on device"`,
    `error: got "No space left on device", want nil`,
    `AssertionError: expected 'No space left on device' to equal 'ok'`,
    "AssertionFailedError: expected: <ok> but was: <No space left on device>",
  ])("do not hide what happened: %s", (text) => {
    expect(why(text).code).toBe("ENOSPC");
  });
});

describe("an innermost exception that says nothing", () => {
  const carrier = "Amazon.Runtime.Internal.HttpErrorResponseException";
  const java = (inner) =>
    lines(
      "java.lang.IllegalStateException: ledger 7 is closed",
      "\tat a.B.c(B.java:1)",
      `Caused by: ${inner}`,
      "\tat a.B.d(B.java:2)",
    );
  const dotnet = (outer, inner) =>
    lines(
      outer,
      ` ---> ${inner}: Exception of type '${inner}' was thrown.`,
      "   at A.B()",
      "   --- End of inner exception stack trace ---",
    );

  test.each([
    ["Access Denied", "CLOUD_ACCESS_DENIED"],
    ["The specified key does not exist.", "CLOUD_RESOURCE_NOT_FOUND"],
  ])("stands beside AWS's answer in .NET: %s", (message, code) => {
    expect(why(dotnet(`Amazon.S3.AmazonS3Exception: ${message}`, carrier))).toMatchObject({
      message,
      code,
      suppressed: [{ name: carrier }],
    });
  });

  test("is not the root in Java", () => {
    expect(why(java("java.lang.RuntimeException: null")).message).toBe("ledger 7 is closed");
  });

  test("is not the root in Python", () => {
    const raised = (last) =>
      lines("Traceback (most recent call last):", '  File "a.py", line 1, in <module>', last);
    const link = "\n\nDuring handling of the above exception, another exception occurred:\n\n";
    expect(why(raised("StopIteration") + link + raised("ValueError: no such ledger")).name).toBe(
      "ValueError",
    );
  });

  test("stays the root if its type says what happened", () => {
    expect(why(java("java.lang.NullPointerException")).name).toBe("java.lang.NullPointerException");
    const inner = "System.OutOfMemoryException";
    expect(why(dotnet("System.InvalidOperationException: cannot load", inner)).name).toBe(inner);
  });
});

describe("an HTTP status of 5xx", () => {
  const failed = (rest) => `POST https://api.example/v1/x failed with status ${rest}`;

  test.each([
    failed('500: {"error":{"message":"column name is too long"}}'),
    failed("500 Internal Server Error: column name is too long"),
    failed("500, body: column name is too long"),
    lines(
      "Error making API request.",
      "",
      "URL: PUT https://vault.example/v1/x",
      "Code: 500. Errors:",
      "",
      "* column name is too long",
    ),
  ])("keeps the reason of a 500, and leaves retrying open: %s", (text) => {
    const root = why(text);
    expect(root).toMatchObject({
      name: "ServerReportedError",
      message: expect.stringContaining("column name is too long"),
    });
    expect(root.retryable).toBeUndefined();
  });

  test.each([
    failed("500"),
    failed("500: Internal Server Error"),
    failed('500: {"message":"Internal Server Error"}'),
    failed("500: <html><body>It is not working</body></html>"),
    "npm ERR! 500 Internal Server Error - GET https://packages.example/a - it broke",
    failed("500: An unexpected error occurred on our side"),
  ])("is an outage where it gives none: %s", (text) => {
    expect(why(text)).toMatchObject({ name: "ServerUnavailable", retryable: true });
  });

  test("keeps the reason of a 503 in the root, which is still the server's outage", () => {
    const text = failed("503 Service Unavailable: no healthy upstream");
    expect(why(text)).toMatchObject({
      message: "the server at api.example:443 is unavailable: no healthy upstream",
      culprit: "api.example:443",
      retryable: true,
    });
    const once = recognise(new Error(text));
    expect(recognise(once)).toEqual(once);
  });
});

test.each([
  "mysql: [Warning] Using a password on the command line interface can be insecure.",
  "npm WARN config production is going away",
  "/srv/app/db.py:3: DeprecationWarning: this cannot be used for long",
])("Ansible's reason is in stdout where stderr only warns: %s", (stderr) => {
  const result = {
    msg: "non-zero return code",
    rc: 1,
    stderr,
    stdout: "migration 12 failed: checksum mismatch",
  };
  expect(why(`fatal: [web1]: FAILED! => ${JSON.stringify(result)}`).message).toBe(result.stdout);
});

test("Ansible's reason is in stderr where an error there speaks of warnings", () => {
  const result = {
    msg: "non-zero return code",
    rc: 1,
    stderr: "error: warning: x is treated as an error",
    stdout: "building",
  };
  expect(why(`fatal: [web1]: FAILED! => ${JSON.stringify(result)}`).message).toContain("treated as an error");
});

test.each([
  [
    "RequestTooLarge",
    "error: RPC failed; HTTP 413 curl 22 The requested URL returned error: 413",
    "send-pack: unexpected disconnect while reading sideband packet",
  ],
  [
    "CloudCredentialsExpired",
    "ERROR: AADSTS7000222: The provided client secret keys for app 'a1' are expired.",
    "ERROR: Please run 'az login' to setup account.",
  ],
])("%s wins over the line that follows from it", (name, ...text) => {
  expect(why(lines(...text)).name).toBe(name);
});

test.each(["'port' is undefined", "'list object' has no attribute 'port'"])(
  "Ansible's %s is a known cause",
  (msg) => {
    expect(why(`fatal: [web1]: FAILED! => ${JSON.stringify({ msg })}`).name).toBe("AnsibleVariableUndefined");
    expect(why(`error: ${msg}`).code).toBeUndefined();
  },
);

test("a pointer to the docs does not hide the error before it", () => {
  const text =
    "google.api_core.exceptions.Forbidden: 403 Exceeded rate limits: too many table update operations. For more information, see https://docs.example/quotas";
  expect(why(text)).toMatchObject({ code: "CLOUD_THROTTLED", retryable: true });
});

test("the first AWS SDK for Go is known by its second line", () => {
  const first = "Error: ValidationException: The key id is absent";
  expect(why(lines(first, "\tstatus code: 400, request id: 0a1b")).code).toBe("CLOUD_REQUEST_INVALID");
  expect(why(first).code).toBeUndefined();
});

test("Azure's SDK for Go is known by the lines above its JSON", () => {
  const rule = "-".repeat(80);
  const body = JSON.stringify({ error: { code: "ResourceNotFound", message: "The disk is gone." } }, null, 2);
  const text = lines(
    "GET https://arm.example/disks/a",
    rule,
    "RESPONSE 404: 404 Not Found",
    "ERROR CODE: ResourceNotFound",
    rule,
    body,
    rule,
  );
  expect(levels(explain(text)).at(-1)).toBe("ResourceNotFound: The disk is gone.");
  expect(why(text).code).toBe("CLOUD_RESOURCE_NOT_FOUND");
});

test("an identity that may only be new leaves retrying open, and the hint says why", () => {
  const root = why("ERROR: (PrincipalNotFound) Principal 0a1b does not exist in the directory 2c3d.");
  expect(root.retryable).toBeUndefined();
  expect(root.hint).toContain("try again in a minute");
});
