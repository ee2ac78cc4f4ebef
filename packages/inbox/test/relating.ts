// Which causes are shown as related, on both databases.
import { eventually } from "@failform/test-support/receiver";
import { expect, test } from "vitest";
import { minutesAgo, report, startInbox } from "./start.js";

const refused = (server) => `dial tcp ${server}: connect: connection refused`;

export function testRelating(newDatabase) {
  async function start() {
    const started = await startInbox({ database: await newDatabase() });
    /** Resolves to the fingerprint of its cause. */
    async function fail(message, minutes = 0) {
      const sent = report(message, { time: minutesAgo(minutes) });
      await started.send(sent);
      return (await started.reports(`id=${sent.id}`))[0].fingerprint;
    }
    const relatedTo = async (fingerprint) => (await started.call(`/v1/causes/${fingerprint}`)).related;
    return { ...started, fail, relatedTo };
  }

  test("causes that began together and name one host are related, and stay apart", async () => {
    const { fail, relatedTo, causes, merge, unmerge } = await start();
    const earlier = await fail(refused("db:22"), 100);
    const postgres = await fail(refused("db:5432"), 60);
    const redis = await fail(refused("db:6379"), 55);
    const elsewhere = await fail(refused("mail:25"), 60);
    await fail(refused("db:22"), 58);

    expect(await relatedTo(postgres)).toMatchObject([
      { fingerprint: redis, by: "host", shared: "db", status: "open" },
    ]);
    expect(await relatedTo(redis)).toMatchObject([{ fingerprint: postgres }]);
    expect([await relatedTo(earlier), await relatedTo(elsewhere)]).toEqual([[], []]);
    expect(await causes()).toHaveLength(4);

    await merge(redis, elsewhere);
    expect(await relatedTo(postgres)).toMatchObject([{ fingerprint: elsewhere }]);
    expect(await relatedTo(elsewhere)).toMatchObject([{ fingerprint: postgres }]);
    await unmerge(redis);
    expect(await merge(redis, postgres)).toMatchObject({ related: [] });
  });

  test("a cause that comes back is related to those that begin with it this time", async () => {
    const { fail, relatedTo, resolve } = await start();
    const postgres = await fail(refused("db:5432"), 600);
    await fail(refused("db:22"), 600);
    const { resolvedAt } = await resolve(postgres);
    await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(resolvedAt)));
    await fail(refused("db:5432"));
    const redis = await fail(refused("db:6379"));
    expect(await relatedTo(postgres)).toMatchObject([{ fingerprint: redis }]);
  });

  test("a cause under an address is related to the name that was dialled there, whenever they began", async () => {
    const { fail, relatedTo } = await start();
    const address = await fail(refused("192.0.2.5:5432"), 600);
    await fail("dial tcp 192.0.2.5:5432: i/o timeout", 300);
    const name = await fail(refused("db:5432"), 60);
    expect(await relatedTo(name)).toEqual([]);

    await fail('connection to server at "db" (192.0.2.5), port 5432 failed: Connection refused');
    expect(await relatedTo(name)).toMatchObject([
      { fingerprint: address, by: "address", shared: "192.0.2.5:5432" },
    ]);
    expect(await relatedTo(address)).toMatchObject([{ fingerprint: name, by: "address" }]);
  });

  test("a cut connection that names no server is related to the servers that went down with it", async () => {
    const { fail, relatedTo } = await start();
    await fail(refused("mail:25"), 60);
    await fail("dial tcp cache:6379: i/o timeout");
    const named = await fail(refused("db:5432"));
    const unnamed = await fail("FATAL: terminating connection due to administrator command", 1);
    expect(await relatedTo(unnamed)).toMatchObject([
      { fingerprint: named, by: "trouble", shared: "server down" },
    ]);
    expect(await relatedTo(named)).toMatchObject([{ fingerprint: unnamed, by: "trouble" }]);
  });

  test("of many related causes, twenty are given, with the surest first", async () => {
    const { send, fail, relatedTo } = await start();
    await send(Array.from({ length: 600 }, (_, n) => report(refused(`db:${1000 + n}`))));
    const address = await fail(refused("192.0.2.5:5432"), 600);
    const name = await fail('connection to server at "db" (192.0.2.5), port 5432 failed: Connection refused');
    expect(await relatedTo(name)).toMatchObject([
      { fingerprint: address },
      ...Array(19).fill({ by: "host" }),
    ]);
  });
}
