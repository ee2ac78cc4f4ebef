// What the inbox makes of reports as they arrive, on both databases.
import { recognise } from "@failform/diagnose";
import { eventually, startReceiver } from "@failform/test-support/receiver";
import { expect, test } from "vitest";
import { report, startInbox } from "./start.js";

export function testRecognising(newDatabase) {
  const start = async (options) => startInbox({ database: await newDatabase(), ...options });

  test("a route that is only a report's subject groups as one in its details", async () => {
    const { send, causes } = await start();
    const bug = { name: "TypeError", message: "x is not a function", phase: "request", cause: null };
    for (const subject of ["GET /orders", "GET /users"]) await send({ ...report("x"), subject, data: bug });
    await send({ ...bug, details: { route: "GET /orders" } });
    expect((await causes()).map(({ count }) => count).sort()).toEqual([1, 2]);
  });

  test("a guess stays one, in its cause and in the call, and gets no advice", async () => {
    const hook = await startReceiver();
    const { send, causes } = await start({ webhook: hook.url });
    await send({
      name: "Error",
      message: "connect ECONNREFUSED 127.0.0.1:5432",
      cause: null,
      phase: null,
      guessed: true,
    });
    const message = "best guess: connect ECONNREFUSED 127.0.0.1:5432";
    expect(await causes()).toMatchObject([{ message, hint: null }]);
    await eventually(() => expect(hook.taken()[0].text).toContain(message));
  });

  test("one outage is one cause and one call, whoever tells of it, and their words stay", async () => {
    const hook = await startReceiver();
    const { send, causes, reports } = await start({ webhook: hook.url });
    const said = [
      "connect ECONNREFUSED 127.0.0.1:5432",
      "dial tcp [::1]:5432: connect: connection refused",
      'connection to server at "localhost" (::1), port 5432 failed: FATAL:  the database system is shutting down',
    ];
    for (const message of said) await send({ message });
    await send(recognise(new Error(said[1])));
    await send({ message: "dial tcp 127.0.0.1:6379: connect: connection refused" });

    expect((await causes()).toSorted((a, b) => b.count - a.count)).toMatchObject([
      { count: 4, grouping: { by: "culprit", where: ["localhost:5432"] }, hint: expect.any(String) },
      { count: 1, grouping: { by: "culprit", where: ["localhost:6379"] } },
    ]);
    expect((await reports("q=5432")).toReversed().map(({ data }) => data)).toMatchObject(
      [...said, said[1]].map((message) => ({ message, cause: { culprit: "localhost:5432", cause: null } })),
    );
    await eventually(() =>
      expect(hook.taken().map(({ cause }) => cause.message.match(/\d{4}/)[0])).toEqual(["5432", "6379"]),
    );
  });

  test("a cause says whether its words or its place hold it together", async () => {
    const { send, causes } = await start();
    const bug = (name) => ({
      cause: {
        name: "TypeError",
        message: "x is not a function",
        cause: null,
        phase: null,
        stack: `    at ${name} (/srv/a.js:1:1)`,
      },
    });
    await send([7, 31].map((user) => report(`user ${user} has no billing profile`)));
    await send(["list", "total", "total"].map((name) => report("", { data: bug(name) })));
    expect(await causes("q=billing+profile")).toMatchObject([
      { count: 2, grouping: { by: "message", what: "Root: user # has no billing profile", where: [] } },
    ]);
    expect((await causes("q=TypeError")).toSorted((a, b) => a.count - b.count)).toMatchObject([
      { count: 1, grouping: { by: "place", where: [expect.stringContaining("list")] } },
      { count: 2, grouping: { by: "place", where: [expect.stringContaining("total")] } },
    ]);
  });

  test("a sender's groupKey joins what differs, and parts what is the same", async () => {
    const { send, causes } = await start();
    const refused = "connect ECONNREFUSED 127.0.0.1:5432";
    await send([
      { message: "the ledger does not add up", groupKey: "ledger" },
      { message: refused, groupKey: "ledger" },
      { message: refused },
    ]);
    expect((await causes()).toSorted((a, b) => a.count - b.count)).toMatchObject([
      { count: 1, grouping: { by: "culprit" } },
      { count: 2, grouping: { by: "groupKey", what: "ledger" } },
    ]);
  });

  test("a team's own rules join its wordings", async () => {
    const rules = [
      { name: "SeatsUsedUp", match: /all seats are taken|no licence is left/, hint: "buy more" },
    ];
    const { send, causes, reports } = await start({ rules });
    await send([
      { message: "sorry, all seats are taken" },
      { message: "checkout: no licence is left today" },
    ]);
    expect(await causes()).toMatchObject([
      { count: 2, hint: "buy more", grouping: { what: "SEATS_USED_UP" } },
    ]);
    expect(await reports("q=sorry")).toMatchObject([{ data: { message: "sorry, all seats are taken" } }]);
  });
}
