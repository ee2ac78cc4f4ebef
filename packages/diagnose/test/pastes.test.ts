import { summarize } from "@failform/error-envelope";
import { describe, expect, it } from "vitest";
import { explain } from "../src/index.js";
import { levels, why } from "./support.js";

const prefixed = (prefix, text) => text.replace(/^/gm, prefix);
const cutAt = (width, text) => text.match(new RegExp(`.{1,${width}}`, "g")).join("\n");
const read = (text) => levels(explain(text));

const TRACEBACK = `Traceback (most recent call last):
  File "app.py", line 3, in <module>
    main()
KeyError: 'region'`;
const DENIED =
  "An error occurred (AccessDenied) when calling the GetObject operation: User: arn:aws:iam::111122223333:user/bob is not authorized to perform: s3:GetObject on resource: arn:aws:s3:::reports/june with an explicit deny in a service control policy";
const REFUSED =
  "Error: failed to connect to the orders database: dial tcp 10.100.200.15:5432: connect: connection refused";

describe("a secret", () => {
  const pod = `apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - name: web
    env:
    - name: DB_PASSWORD
      value: hunter2abc
status:
  message: 'The node was low on resource: memory.'
  phase: Failed
  reason: Evicted`;
  const variable = `╷
│ Error: Invalid value for variable
│
│   on terraform.tfvars line 2:
│    2: db_password = "hunter2abc"
│     ├────────────────
│     │ var.db_password is "hunter2abc"
│
│ The password must be 16 characters.
╵`;
  const wrapped = `╷
│ Error: request failed
│
│ The API rejected the request with header Authorization: Bearer
│ hunter2abcdefghijklmnopqrstuvwxyz
╵`;
  const data = `kind: Secret\ndata:\n${"  part: aHVudGVy\n".repeat(9)}  url: hunter2abc\nError: no such namespace`;
  const escaped = String.raw`failed: {"error":{"code":"BadRequest","message":"cannot use postgres:\/\/app:hunter2abc@db"}}`;

  it.each([pod, variable, wrapped, data, escaped])("is nowhere in the answer to %j", (text) => {
    for (const prefix of ["", "2026-01-01T10:00:00.123456Z 01O "]) {
      const root = why(prefixed(prefix, text));
      expect(root.excerpt).toContain("***");
      expect(JSON.stringify(explain(prefixed(prefix, text)))).not.toContain("hunter2");
    }
  });

  it.each([
    [2, ""],
    [30, ""],
    [2, "10:00:00 "],
    [30, "10:00:00 "],
  ])("of %i lines after %j is masked in each, and the excerpt keeps its place", (count, prefix) => {
    const edge = (word) => `-----${word} PRIVATE KEY-----`;
    const key = [edge("BEGIN"), ...Array(count).fill("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"), edge("END")];
    const { excerpt, excerptLine } = why(prefixed(prefix, [...key, "Error: bad key"].join("\n")));
    expect(excerpt).not.toContain("MIIE");
    expect(excerptLine).toBe(5);
    expect(excerpt.split("\n")[4]).toBe(`${prefix}Error: bad key`);
  });
});

describe("a prefix", () => {
  it.each([
    "2026-01-01T10:00:00.123456Z 01O ",
    "2026-01-01T10:00:00.123456Z 01E ",
    "2026-01-01T10:00:00.123456Z 00O+",
    "2026-01-01T10:00:00.1234567Z ",
    "[2026-01-01T10:00:00.123Z] ",
    "[2026-01-01T10:00:00.123Z] [Unit tests] ",
    "[deploy] ",
    "[Container] 2026/01/01 10:00:00.123456 ",
    "==> amazon-ebs.base: ",
    "    azure-arm: ",
    "==> default: ",
    "web-7d4b9c8f6d-x7k2p web ",
    "orders-db-0 db ",
    "nightly-x7k2p: ",
    "nightly-x7k2p-load-1234567890: ",
    "[build : run-tests] ",
    "> ",
    "> > ",
  ])("%j changes nothing", (prefix) => {
    for (const text of [TRACEBACK, `${REFUSED}\n  try again`])
      expect(read(prefixed(prefix, text))).toEqual(read(text));
  });

  it.each([
    ["web-7d4b9c8f6d-x7k2p failed to start its worker", "web-7d4b9c8f6d-x7k2p failed to start"],
    ["> web@1.0.0 build\n> tsc\n\nError: no inputs", "no inputs"],
  ])("is not seen in %j", (text, words) => {
    expect(summarize(explain(text))).toContain(words);
    expect(why(text).excerpt).toBe(text);
  });
});

describe("a wrapped line", () => {
  it.each([60, 72, 80, 100, 120, 148])("is read whole when a terminal cut it at column %i", (width) => {
    expect(read(cutAt(width, DENIED))).toEqual(read(DENIED));
  });

  it.each([62, 66, 71, 72, 74, 75, 76, 80, 101])(
    "gives no half of an address or a cause at column %i",
    (width) => {
      expect(read(cutAt(width, REFUSED))).toEqual(read(REFUSED));
    },
  );

  it("keeps the numbers of the lines below it", () => {
    const note = cutAt(60, `note: ${"reading the settings of every region, ".repeat(4)}done`);
    expect(why(`${note}\nError: no such region`).details.line).toBe(4);
  });

  it.each([" ", ""])("is read without PowerShell's wrapper, with %j at its breaks", (end) => {
    const text = [
      `aws : ${DENIED.match(/\S.{0,110}(?= |$)/g).join(`${end}\r\n`)}`,
      "At line:1 char:1",
      "+ aws s3api get-object --bucket reports --key june out",
      "+ ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~",
      "    + CategoryInfo          : NotSpecified: (An error occurr...control policy:String) [], RemoteException",
      "    + FullyQualifiedErrorId : NativeCommandError",
    ];
    expect(read(text.join("\r\n"))).toEqual(read(DENIED));
  });

  it.each([
    `${REFUSED}\nexit status 1`,
    `${REFUSED}\nretrying in a moment`,
    [1, 2, 3]
      .map((n) => `attempt ${n} failed: dial tcp 10.100.200.15:5432: connect: connection refused`)
      .join("\n"),
  ])("is not seen in %j", (text) => {
    expect(why(text).excerpt).toBe(text);
  });
});
