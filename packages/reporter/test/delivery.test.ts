import { backoffMs } from "@failform/runtime/backoff";
import { deadUrl, eventually, startReceiver } from "@failform/test-support/receiver";
import { describe, expect, test } from "vitest";
import { BACKOFF } from "../src/delivery/plan.js";
import { open, PATIENT, skipPauses } from "./open.js";

const messages = (receiver) => receiver.taken().map(({ data }) => data.message);

describe("report()", () => {
  test("resolves while the destination hangs, and close leaves it for the next run", async () => {
    const receiver = await startReceiver(() => new Promise(() => {}));
    const { reporter, warnings, spoolDir } = open(receiver.url);
    const { id, stored } = await reporter.report("first");
    await eventually(() => expect(receiver.requests).toHaveLength(1));
    expect(stored).toBe(true);
    expect(await reporter.close({ timeoutMs: 50 })).toEqual({ delivered: 0, pending: 1, dropped: 0 });
    expect(warnings).toEqual([expect.stringMatching(/^1 report undelivered to http.*\(no answer in time\)/)]);

    receiver.answer = () => ({});
    open(receiver.url, { spoolDir });
    await eventually(() => expect(receiver.taken()).toMatchObject([{ id }]));
  });

  test("captures at once, and masks the secrets of the reporter and of the call", async () => {
    const receiver = await startReceiver();
    const { reporter } = open(receiver.url, { secrets: ["always-hidden"], token: "the-send-key" });
    const error = new Error("always-hidden, once-hidden and the-send-key");
    void reporter.report(error, { secrets: ["once-hidden"], subject: "job once-hidden" });
    error.message = "changed";
    await reporter.close(PATIENT);
    expect(receiver.taken()).toMatchObject([{ subject: "job ***", data: { message: "***, *** and ***" } }]);
  });

  test("never rejects, whatever it is given and whoever listens", async () => {
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    const receiver = await startReceiver();
    const { reporter } = open(receiver.url, {
      onWarning: () => {
        throw new Error("deaf");
      },
    });
    for (const thrown of [undefined, proxy, Symbol("x"), 10n]) {
      expect(await reporter.report(thrown, null)).toMatchObject({ stored: true });
    }
    expect(await reporter.report("x", proxy)).toMatchObject({ stored: false });
  });

  test("after close, still stores for the next run", async () => {
    const receiver = await startReceiver();
    const { reporter, spoolDir } = open(receiver.url);
    await reporter.close();
    expect(await reporter.report("late")).toMatchObject({ stored: true });
    expect(await open(receiver.url, { spoolDir }).reporter.close(PATIENT)).toMatchObject({ delivered: 1 });
  });
});

describe("retries", () => {
  test("go on through an outage, which is said once, and so is its end", async () => {
    skipPauses();
    const receiver = await startReceiver(() => ({ status: receiver.requests.length <= 4 ? 503 : 200 }));
    const { reporter, warnings } = open(receiver.url);
    await reporter.report("kept");
    await eventually(() =>
      expect(warnings).toEqual([
        expect.stringMatching(/will keep trying.*503/),
        expect.stringMatching(/again$/),
      ]),
    );
    expect(messages(receiver)).toEqual(["kept"]);
  });

  test("back off exponentially, up to a limit", () => {
    expect(backoffMs(1, BACKOFF)).toBeLessThanOrEqual(250);
    expect(backoffMs(5, BACKOFF)).toBeGreaterThanOrEqual(3000);
    expect(backoffMs(5000, BACKOFF)).toBeLessThanOrEqual(30_000);
  });

  test.each(["3600", new Date(Date.now() + 3_600_000).toUTCString()])(
    "are held back by Retry-After: %s",
    async (value) => {
      const receiver = await startReceiver(() => ({ status: 429, headers: { "retry-after": value } }));
      const { reporter } = open(receiver.url);
      await reporter.report("first");
      await eventually(() => expect(receiver.requests).toHaveLength(1));
      await reporter.report("second");
      expect(await reporter.close(PATIENT)).toMatchObject({ pending: 2 });
      expect(receiver.requests).toHaveLength(1);
    },
  );

  test("resume once Retry-After has passed", async () => {
    const receiver = await startReceiver(() =>
      receiver.requests.length === 1 ? { status: 503, headers: { "retry-after": "1" } } : {},
    );
    const { reporter } = open(receiver.url);
    await reporter.report("first");
    expect(await reporter.close(PATIENT)).toMatchObject({ delivered: 1 });
    expect(receiver.requests).toHaveLength(2);
  });

  test.each([401, 403, 404])("a %i keeps the report, and the warning hides the token", async (status) => {
    const receiver = await startReceiver(() => ({
      status,
      body: { detail: "s3cr3t-value is unknown" },
    }));
    const { reporter, warnings } = open(`${receiver.url}/in`, { token: "s3cr3t-value" });
    await reporter.report("kept");
    expect(await reporter.close(PATIENT)).toEqual({ delivered: 0, pending: 1, dropped: 0 });
    expect(warnings.at(-1)).toMatch(new RegExp(`answered ${status} .*: \\*\\*\\* is unknown`));
  });

  test.each([
    "<center>The plain HTTP request was sent to HTTPS port</center>",
    "Client sent an HTTP request to an HTTPS server.",
    "Reason: You're speaking plain HTTP to an SSL-enabled server port.<br />",
  ])("a 400 that only asks for TLS keeps the report: %s", async (body) => {
    const receiver = await startReceiver(() => ({ status: 400, body }));
    const { reporter, warnings } = open(receiver.url);
    await reporter.report("kept");
    expect(await reporter.close(PATIENT)).toEqual({ delivered: 0, pending: 1, dropped: 0 });
    expect(warnings.at(-1)).toContain("(the destination speaks only TLS)");
  });

  test("https:// to a plain server is said in plain words", async () => {
    skipPauses();
    const receiver = await startReceiver();
    const { reporter, warnings } = open(receiver.url.replace("http:", "https:"));
    await reporter.report("kept");
    await eventually(() => expect(warnings).toEqual([expect.stringMatching(/does not speak TLS$/)]));
  });

  test("a run without failures of its own does not wait out another's outage", async () => {
    const url = await deadUrl();
    const first = open(url);
    await first.reporter.report("left over");
    await first.reporter.close({ timeoutMs: 0 });
    const { reporter, warnings } = open(url, { spoolDir: first.spoolDir });
    expect(await reporter.close({ timeoutMs: Infinity })).toMatchObject({ pending: 1 });
    expect(warnings).toEqual([expect.stringContaining("ECONNREFUSED")]);
  });
});

describe("nothing holds up the rest", () => {
  test("not a dead or a hanging destination", async () => {
    const [hanging, healthy] = await Promise.all([
      startReceiver(() => new Promise(() => {})),
      startReceiver(),
    ]);
    const { reporter } = open([await deadUrl(), hanging.url, healthy.url, healthy.url]);
    for (const message of ["a", "b", "c"]) await reporter.report(message);
    await eventually(() => expect(messages(healthy)).toEqual(["a", "b", "c"]));
    expect(await reporter.close({ timeoutMs: 100 })).toMatchObject({
      dropped: 0,
      pending: expect.toSatisfy((count) => count >= 6),
    });
  });

  test("not a report that crashes the destination, which is kept", async () => {
    const receiver = await startReceiver(({ body }) => ({ status: body.includes("poison") ? 500 : 200 }));
    const { reporter } = open(receiver.url);
    await Promise.all(["poison", "a"].map((message) => reporter.report(message)));
    await eventually(() => expect(messages(receiver)).toEqual(["a"]));
    await reporter.report("b");
    await eventually(() => expect(messages(receiver)).toEqual(["a", "b"]));
    expect(await reporter.close({ timeoutMs: 100 })).toMatchObject({
      dropped: 0,
      pending: expect.toSatisfy((count) => count >= 1),
    });
  });
});
