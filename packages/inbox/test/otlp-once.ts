import { rootCause } from "@failform/error-envelope";
import { describe, expect, test } from "vitest";
import { CLIENT, exception, hex, log, SERVER, span, startOtlp } from "./otlp-requests.js";

const GO = "*fmt.wrapError";
const refused = (port) => `dial tcp 10.0.0.1:${port}: connect: connection refused`;
const java = (header) => `${header}\n\tat shop.Orders.load(Orders.java:3)\n`;
const DUPLICATE = "ERROR: duplicate key\n  Detail: Key (id)=(1) exists.";

export function testCountingOnce(database) {
  async function start() {
    const inbox = await startOtlp("protobuf", { database: await database() });
    const traceId = hex(16);
    return {
      ...inbox,
      failed: (fields) => span({ traceId, parentSpanId: hex(8), ...fields }),
      logged: (body, values) => log(body, values, { traceId }),
    };
  }

  describe("over OTLP", () => {
    test.each([
      [
        "Go's own words",
        exception(GO, "no plan"),
        exception(GO, "checkout: no plan"),
        "request failed: no plan",
      ],
      [
        "a known cause",
        exception(GO, refused(5432)),
        exception(GO, `load: ${refused(5432)}`),
        `gave up (${refused(5432)}), sorry`,
      ],
      [
        "a cut connection",
        exception(GO, "EOF"),
        exception("*url.Error", 'Get "http://pay:80/x": EOF'),
        "failed: EOF",
      ],
      [
        "a Java cause",
        exception("a.SqlException", DUPLICATE, java(`a.SqlException: ${DUPLICATE}`)),
        exception(
          "a.Wrapper",
          "cannot save",
          java("a.Wrapper: cannot save") + java(`Caused by: a.SqlException: ${DUPLICATE}`),
        ),
        `it failed\n${java(`a.SqlException: ${DUPLICATE}`)}`,
      ],
    ])(
      "%s counts once when it is recorded, wrapped and logged, each in its own request",
      async (_, inner, outer, body) => {
        const { traces, logs, failed, logged, messages } = await start();
        await traces([failed({ exceptions: [inner] })]);
        await traces([failed({ exceptions: [outer] })]);
        await traces([failed({ description: outer["exception.message"], kind: SERVER })]);
        await logs([logged(body)]);
        await logs([logged("it failed", outer)]);
        expect(await messages()).toEqual([inner["exception.message"]]);
      },
    );

    test("a call and what it raised in its caller are one report, with the server and the better words", async () => {
      const { traces, reports } = await start();
      const call = (port, fields) => ({
        kind: CLIENT,
        values: { "server.address": "db", "server.port": port },
        ...fields,
      });
      const coded = (code) =>
        call(5432, { exceptions: [{ "exception.message": `PostgreSQL error occurred (code: ${code})` }] });
      const raised = (type, message) => ({ exceptions: [exception(type, message)] });
      const refusal = (port) => call(port, { description: `connect ECONNREFUSED db:${port}` });
      async function rootsOf(...spans) {
        const traceId = hex(16);
        await traces(spans.map((fields) => span({ traceId, parentSpanId: hex(8), ...fields })));
        const roots = (await reports(`q=${traceId}`)).map(({ data }) => rootCause(data));
        return roots.map(({ culprit, message }) => culprit ?? message).sort();
      }
      expect(await rootsOf(refusal(80), raised("TypeError", "fetch failed"))).toEqual(["db:80"]);
      expect(await rootsOf(coded("22012"), raised("22012", "division by zero"))).toEqual([
        "division by zero",
      ]);
      const cut = raised("57P01", "terminating connection due to administrator command");
      expect(await rootsOf(coded("57P01"), cut)).toEqual(["db:5432"]);
      expect(await rootsOf(coded("ECONNREFUSED"), refusal(5432))).toEqual(["db:5432"]);
      const one = raised("ECONNREFUSED", "connect ECONNREFUSED db:2");
      expect(await rootsOf(refusal(1), refusal(2), one)).toEqual(["db:1", "db:2"]);
      expect(await rootsOf(refusal(80), raised("TypeError", "price is not a number"))).toHaveLength(2);
    });

    test("different exceptions of one trace count apart, as does one exception in two traces", async () => {
      const { traces, failed, messages } = await start();
      const raised = (message) => failed({ exceptions: [exception(GO, message)] });
      for (const message of ["no plan", "no stock", refused(5432), refused(6379)])
        await traces([raised(message)]);
      await traces([span({ exceptions: [exception(GO, "no plan")] })]);
      const together = ["user 7: not found", "order 9: not found", "checkout: order 9: not found"].map(
        raised,
      );
      await traces(together);
      await traces(together);
      expect(await messages()).toEqual([
        refused(5432),
        refused(6379),
        "no plan",
        "no plan",
        "no stock",
        "order 9: not found",
        "user 7: not found",
      ]);
    });

    test("the innermost span tells of it, wherever it is in the request", async () => {
      const { traces, failed, reports } = await start();
      const exceptions = [exception(GO, "EOF")];
      const calls = ["a", "b"].map((name) =>
        failed({ name, exceptions, kind: CLIENT, values: { "server.address": name } }),
      );
      await traces([failed({ name: "parent", exceptions }), ...calls]);
      expect((await reports()).map(({ subject }) => subject).sort()).toEqual(["a", "b"]);
    });

    test.each([
      ["a span", ({ traces, failed }) => traces([failed({ exceptions: [exception(GO, "no plan")] })])],
      ["a log record", ({ logs, logged }) => logs([logged("no plan")])],
    ])("a span that only failed adds nothing to %s of its trace and service", async (_, tell) => {
      const inbox = await start();
      const { traces, failed, messages } = inbox;
      const request = (name) => failed({ name, kind: SERVER, values: { "http.response.status_code": 500 } });
      await tell(inbox);
      await traces([failed(), request("GET /orders")]);
      await traces([request("GET /"), failed({ name: "outer" })], { "service.name": "gateway" });
      expect(await messages()).toEqual(["GET / answered 500", "no plan"]);
    });

    test("a span with words of its own counts, unless its child failed", async () => {
      const { traces, failed, messages } = await start();
      const parent = failed({ description: "the import failed" });
      await traces([
        parent,
        ...["no name", "no price"].map((description) => failed({ description, parentSpanId: parent.spanId })),
      ]);
      expect(await messages()).toEqual(["no name", "no price"]);
    });

    test("a call's status is one with the exception that a library makes of it", async () => {
      const { traces, failed, messages } = await start();
      await traces([
        failed({
          kind: CLIENT,
          values: { "server.address": "pay", "server.port": 80, "http.status_code": 503 },
        }),
      ]);
      await traces([
        failed({ exceptions: [exception("AxiosError", "Request failed with status code 503")] }),
      ]);
      expect(await messages()).toEqual(["pay:80 answered 503"]);
    });

    test("with no trace, a retry is a repeat, and the same words again are not", async () => {
      const { logs, messages } = await start();
      const twin = log("twin");
      const batch = [twin, twin, log("once"), log("own id", { "log.record.uid": "u1" })];
      await logs(batch);
      await logs(batch);
      await logs([log("once"), log("own id", { "log.record.uid": "u1" })]);
      await logs([twin], { "service.name": "shop", "host.name": "other" });
      expect(await messages()).toEqual(["once", "once", "own id", "twin", "twin", "twin"]);
    });
  });
}
