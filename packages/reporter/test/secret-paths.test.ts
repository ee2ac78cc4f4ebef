import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratch } from "@failform/test-support/executables";
import { startReceiver } from "@failform/test-support/receiver";
import { expect, test } from "vitest";
import { flushSpool } from "../src/index.js";
import { contentsOf, open, PATIENT } from "./open.js";

const answers = {
  "quotes the path": ({ path }) => ({ status: 404, body: { detail: `Cannot POST ${path}` } }),
  "quotes one part, decoded": () => ({ status: 400, body: { detail: "no hook called plain words" } }),
  "quotes it where a cut falls": ({ path }) => ({
    status: 403,
    body: { detail: `${"x".repeat(440)} ${path} ${"x".repeat(2000)}` },
  }),
  "redirects to another secret": () => ({
    status: 308,
    headers: { location: "https://hooks.example/plain-new?t=plain" },
    body: "Moved to https://hooks.example/plain-new",
  }),
  "redirects within itself": () => ({ status: 302, headers: { location: "/plain-new" } }),
};

test.each(
  Object.keys(answers).flatMap((answer) => [
    ["http://", "", answer],
    ["otlp+http://", "/v1/logs", answer],
    ["sentry+http://abcdef123456@", "/42", answer],
  ]),
)("the path of %s…%s is neither said nor stored when it %s", async (start, end, answer) => {
  const receiver = await startReceiver(answers[answer]);
  const url = `${receiver.url.replace("http://", start)}/hooks/plain%20words${end}`;
  const { reporter, warnings, spoolDir } = open(url);
  await reporter.report(`cannot post to ${url}`);
  expect(await reporter.close(PATIENT)).toMatchObject({ pending: 1 });
  const flush = (to) => flushSpool({ spoolDir, to, onWarning: (line) => warnings.push(line), ...PATIENT });
  const results = [await flush(), await flush([url])];

  expect(JSON.stringify([warnings, results, contentsOf(spoolDir)])).not.toContain("plain");
  expect(results[0][0].destination).toBe(
    `${receiver.url.replace("http://", start.replace(/\w+@/, ""))}/***${end}`,
  );
  expect(new Set(receiver.requests.map(({ path }) => path)).size).toBe(1);
  receiver.answer = () => ({});
  expect(await flush([url])).toMatchObject([{ delivered: 1 }]);
});

test.each(["/x7q", "/h/x7q", "/v1/x7q/v1/reports"])(
  "the short path %s is masked in an answer",
  async (path) => {
    const receiver = await startReceiver(() => ({ status: 404, body: { detail: `no hook x7q at ${path}` } }));
    const { reporter, warnings } = open(receiver.url + path);
    await reporter.report("a");
    await reporter.close(PATIENT);
    expect(warnings).toEqual([expect.stringContaining("answered 404 Not Found: no hook *** at ")]);
    expect(warnings[0]).not.toContain("x7q");
  },
);

test("in a report, a generated part of the path is masked, and its plain words stay", async () => {
  const receiver = await startReceiver();
  const { reporter } = open(`${receiver.url}/events/Zx81kQ7pLm20aTe5`);
  await reporter.report("GET /events failed for Zx81kQ7pLm20aTe5");
  await reporter.close(PATIENT);
  expect(receiver.taken()).toMatchObject([{ data: { message: "GET /events failed for ***" } }]);
});

test("the rest of a URL that was cut at a comma is not repeated", () => {
  expect(() => open(["http://127.0.0.1/hooks/a", "hunter22"])).toThrow(
    /^entry 2 is not a report destination$/,
  );
});

/** The spool that version 0.1.0 left for a webhook, moved to this test's port. */
function releasedSpool(origin) {
  const fixture = fileURLToPath(new URL("fixtures/spool-v1-path", import.meta.url));
  const nameFor = (url) =>
    `v1-${createHash("sha256")
      .update(JSON.stringify([url, []]))
      .digest("hex")
      .slice(0, 16)}`;
  const [name] = readdirSync(fixture);
  const address = JSON.parse(readFileSync(join(fixture, name, "destination.json"), "utf8"));
  expect(nameFor(address.url)).toBe(name);

  const [spoolDir, url] = [scratch(), origin + new URL(address.url).pathname];
  cpSync(join(fixture, name), join(spoolDir, nameFor(url)), { recursive: true });
  writeFileSync(join(spoolDir, nameFor(url), "destination.json"), JSON.stringify({ ...address, url }));
  return { spoolDir, url };
}

test.each([404, 400])(
  "a path that 0.1.0 stored outlasts a %i unsaid, is sent to, and is then erased",
  async (status) => {
    const receiver = await startReceiver(({ path }) => ({ status, body: { detail: `Cannot POST ${path}` } }));
    const { spoolDir } = releasedSpool(receiver.url);
    const said = [];
    const flush = (to) => flushSpool({ spoolDir, to, onWarning: (line) => said.push(line), ...PATIENT });
    said.push(await flush(), await flush([`file:${scratch()}/other`]));
    expect(JSON.stringify(said)).not.toContain("plain-old-words");

    receiver.answer = () => ({});
    expect(await flush()).toMatchObject([{ destination: `${receiver.url}/***`, delivered: 2, pending: 0 }]);
    expect(receiver.requests.at(-1).path).toBe("/hooks/plain-old-words");
    expect(receiver.taken().map(({ data }) => data.message)).toEqual(["first", "second"]);
    expect(contentsOf(spoolDir)).not.toContain("plain-old-words");
  },
);

test("a reporter for that URL delivers what 0.1.0 left, and erases the path", async () => {
  const receiver = await startReceiver();
  const { spoolDir, url } = releasedSpool(receiver.url);
  expect(await open(url, { spoolDir }).reporter.close(PATIENT)).toMatchObject({ delivered: 2 });
  expect(contentsOf(spoolDir)).not.toContain("plain-old-words");
});
