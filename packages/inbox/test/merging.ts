// What people do to causes, on both databases.
import { eventually, startReceiver } from "@failform/test-support/receiver";
import { expect, onTestFinished, test, vi } from "vitest";
import { expectTrueTotals, minutesAgo, report, startInbox } from "./start.js";

const summary = (causes) =>
  Object.fromEntries(causes.map(({ message, status, count }) => [message, `${status} ${count}`]));

export function testMerging(newDatabase) {
  /** An inbox with a cause for each message, the last seen last. */
  async function startWith(messages, options) {
    const started = await startInbox({ database: await newDatabase(), ...options });
    await started.send(messages.map((message, n) => report(message, { time: minutesAgo(300 - n) })));
    const causes = await started.causes("limit=1000");
    return { ...started, ids: causes.toReversed().map(({ fingerprint }) => fingerprint) };
  }

  test("merged causes are one, under either name and with later reports, until that is undone", async () => {
    const started = await startWith(["apples", "pears", "plums"]);
    const { send, causes, reports, call, merge, unmerge, url, ids } = started;
    const [apples, pears] = ids;
    expect(await merge(apples, pears)).toMatchObject({
      http: 200,
      fingerprint: pears,
      count: 2,
      merged: [{ fingerprint: apples, message: "apples" }],
    });
    await send(report("apples", { source: "shop", subject: "crate", data: { hint: "eat them" } }));

    const together = {
      fingerprint: pears,
      message: "pears",
      hint: "eat them",
      count: 3,
      sources: [
        { name: "billing", count: 2 },
        { name: "shop", count: 1 },
      ],
      subjects: ["crate"],
    };
    expect(await causes()).toMatchObject([together, { message: "plums" }]);
    for (const name of [apples, pears]) {
      expect(await call(`/v1/causes/${name}`)).toMatchObject(together);
      expect(await causes(`fingerprint=${name}`)).toMatchObject([together]);
      expect(await reports(`fingerprint=${name}`)).toMatchObject(Array(3).fill({ fingerprint: pears }));
    }
    for (const query of ["source=shop", "q=crate", "since=1h", `fingerprint=${pears}&subject=crate`])
      expect(await causes(query)).toMatchObject([{ fingerprint: pears, count: 1 }]);
    expect(await (await fetch(`${url}/metrics`)).text()).toContain("open_causes 2\n");
    await expectTrueTotals(started);

    expect(await unmerge(apples)).toMatchObject({ fingerprint: apples, count: 2, merged: [] });
    expect((await causes()).map(({ message }) => message)).toEqual(["apples", "plums", "pears"]);
    expect(await reports(`fingerprint=${pears}`)).toHaveLength(1);
    await expectTrueTotals(started);
  });

  test("a cause that is taken out of a chain of merges brings its own along", async () => {
    const { causes, merge, unmerge, ids } = await startWith(["a", "b", "c", "d"]);
    const [a, b, c, d] = ids;
    await merge(a, b);
    await merge(b, c);
    expect(await merge(d, a)).toMatchObject({ fingerprint: c, count: 4 });
    await unmerge(b);
    expect(summary(await causes())).toEqual({ b: "open 3", c: "open 1" });
    await unmerge(a);
    expect(summary(await causes())).toEqual({ a: "open 2", b: "open 1", c: "open 1" });
  });

  test("together they are open if either was, and undoing it gives each its status back", async () => {
    const { send, causes, resolve, call, merge, unmerge, ids } = await startWith(["a", "b"]);
    const [a, b] = ids;
    const { resolvedAt } = await resolve(a);
    for (const [one, other] of [ids, ids.toReversed()]) {
      expect(await merge(one, other)).toMatchObject({ status: "open" });
      await unmerge(one);
      expect(await causes()).toMatchObject([{ status: "open" }, { fingerprint: a, resolvedAt }]);
    }

    await merge(a, b);
    const both = await resolve(a);
    await unmerge(a);
    expect(summary(await causes())).toEqual({ a: "resolved 1", b: "resolved 1" });
    expect(await merge(a, b)).toMatchObject({ resolvedAt: both.resolvedAt });

    await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(both.resolvedAt)));
    await send(report("a"));
    await unmerge(a);
    expect(summary(await causes())).toEqual({ a: "open 2", b: "resolved 1" });

    await merge(a, b);
    await resolve(b);
    await call(`/v1/causes/${a}/reopen`, { method: "POST" });
    await unmerge(a);
    expect(summary(await causes())).toEqual({ a: "open 2", b: "open 1" });
  });

  test("the webhook hears once of merged causes that come back, and of nothing while they are open", async () => {
    const hook = await startReceiver();
    const { send, resolve, merge, ids } = await startWith(["a", "b", "c"], {
      webhook: hook.url,
      quietMs: 86_400_000,
    });
    const [a, b, c] = ids;
    await merge(a, c);
    await merge(b, c);
    await send([report("a"), report("b")]);
    const { resolvedAt } = await resolve(c);
    await send(report("a", { time: minutesAgo(5) }));
    await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(resolvedAt)));
    await send([report("a"), report("b"), report("c")]);
    await send(report("the last"));
    await eventually(() =>
      expect(hook.taken().slice(3)).toMatchObject([
        { event: "cause.resolved", cause: { fingerprint: c } },
        { event: "cause.reopened", cause: { fingerprint: c } },
        { cause: { message: "the last" } },
      ]),
    );
  });

  test.each(["", "source=billing&", "q=failed&"])(
    "pages of causes?%s show merged ones once",
    async (query) => {
      const { call, merge, ids } = await startWith([..."abcdefg"]);
      await merge(ids[6], ids[0]);
      await merge(ids[1], ids[4]);
      const seen = [];
      for (let cursor = ""; cursor !== null; ) {
        const { results, next } = await call(`/v1/causes?${query}limit=2&cursor=${cursor}`);
        seen.push(results.map(({ message, count }) => message + count).join(" "));
        cursor = next;
      }
      expect(seen).toEqual(["a2 f1", "e2 d1", "c1"]);
    },
  );

  test("a merge outlasts its reports, and can still be undone", async () => {
    const database = await newDatabase();
    onTestFinished(() => vi.useRealTimers());
    vi.setSystemTime(Date.now() - 3 * 3_600_000);
    const first = await startWith([..."abcdef"], { database });
    const [a, b, c, d, e, f] = first.ids;
    for (const [one, other] of [
      [a, b],
      [c, d],
      [e, f],
    ])
      await first.merge(one, other);
    vi.useRealTimers();
    await first.send(report("e"));

    const hook = await startReceiver();
    const { send, causes, unmerge } = await startInbox({
      database,
      retentionMs: 3_600_000,
      webhook: hook.url,
    });
    await eventually(async () =>
      expect(summary(await causes())).toEqual({ b: "resolved 0", d: "resolved 0", f: "open 1" }),
    );
    await send(report("a"));
    await eventually(() =>
      expect(hook.taken()).toMatchObject([{ event: "cause.reopened", cause: { fingerprint: b } }]),
    );
    expect([await unmerge(c), await unmerge(e)]).toMatchObject([{ http: 204 }, { http: 200 }]);
    expect(summary(await causes())).toEqual({ b: "open 1", e: "open 1" });
  });

  test("a merge that cannot be made says why, and one that is made already changes nothing", async () => {
    const { call, causes, merge, unmerge, ids } = await startWith(["a", "b", "c"]);
    const [a, b, c] = ids;
    await merge(a, b);
    const post = (body) => call(`/v1/causes/${c}/merge`, { method: "POST", body });
    for (const body of [
      undefined,
      "{",
      "null",
      "[]",
      "{}",
      '{"into": 7}',
      '{"into": "b"}',
      '{"into": "2:\\u0000"}',
    ])
      expect(await post(body)).toMatchObject({ http: 400, detail: expect.stringContaining('{"into"') });
    for (const [answer, http, detail] of [
      [await merge(c, c), 400, "a cause cannot be merged into itself"],
      [await merge(c, "2:none"), 404, "no cause has the fingerprint 2:none"],
      [await merge("2:none", c), 404, "no cause has the fingerprint 2:none"],
      [await unmerge("2:none"), 404, "no cause has the fingerprint 2:none"],
      [await merge(a, c), 409, `${a} is merged into ${b}: unmerge it first`],
      [await merge(b, a), 409, `${a} is merged into ${b}: unmerge it first`],
    ])
      expect(answer).toMatchObject({ http, detail });
    expect([await merge(a, b), await unmerge(b), await unmerge(c)]).toMatchObject(
      Array(3).fill({ http: 200 }),
    );
    expect(summary(await causes())).toEqual({ b: "open 2", c: "open 1" });
  });

  test("two replicas that merge two causes into each other make no circle", async () => {
    const database = await newDatabase();
    const { merge, causes, ids } = await startWith(["a", "b"], { database });
    const other = await startInbox({ database });
    const answers = await Promise.all([merge(ids[0], ids[1]), other.merge(ids[1], ids[0])]);
    expect(answers.map(({ http }) => http).sort()).toEqual([200, 409]);
    expect(await causes()).toMatchObject([{ count: 2 }]);
  });

  test("at most 200 causes are merged into one", async () => {
    const { send, causes, merge } = await startWith([]);
    await send(Array.from({ length: 202 }, (_, n) => ({ message: "down", groupKey: `key ${n}` })));
    const [last, ...others] = (await causes("limit=1000")).map(({ fingerprint }) => fingerprint);
    const heads = others.splice(0, 2);
    for (const [n, one] of others.entries()) await merge(one, heads[n % 2]);
    expect(await merge(heads[0], heads[1])).toMatchObject({ http: 200, count: 201 });
    expect(await merge(last, heads[1])).toMatchObject({
      http: 409,
      detail: expect.stringContaining("at most 200"),
    });
  });

  test("merging takes a read token", async () => {
    const tokens = { send: ["sender-key"], read: ["reader-key"] };
    const { send, call } = await startInbox({ database: await newDatabase(), tokens });
    const as = (token) => (token ? { authorization: `Bearer ${token}` } : {});
    await send([report("a"), report("b")], "", as("sender-key"));
    const [one, other] = (await call("/v1/causes", { headers: as("reader-key") })).results;
    const body = JSON.stringify({ into: other.fingerprint });
    const statuses = [];
    for (const action of ["merge", "unmerge"]) {
      for (const token of ["", "sender-key", "reader-key"]) {
        const path = `/v1/causes/${one.fingerprint}/${action}`;
        statuses.push((await call(path, { method: "POST", body, headers: as(token) })).http);
      }
    }
    expect(statuses).toEqual([401, 403, 200, 401, 403, 200]);
  });
}
