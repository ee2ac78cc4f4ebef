// Alertmanager's webhook, written out, on both databases.
import { reportSchema } from "@failform/error-envelope/schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { minutesAgo, report, startInbox } from "./start.js";

const refused = (server) => `dial tcp ${server}: connect: connection refused`;
const firing = (labels, more) => ({
  status: "firing",
  labels,
  startsAt: minutesAgo(5),
  endsAt: "0001-01-01T00:00:00Z",
  ...more,
});
const resolved = (alert, minutes = 0) => ({ ...alert, status: "resolved", endsAt: minutesAgo(minutes) });
const linkTo = (query) =>
  `http://prometheus:9090/graph?${new URLSearchParams({ "g0.expr": query, "g0.tab": "1" })}`;

export function testAlerting(newDatabase) {
  async function start() {
    const started = await startInbox({ database: await newDatabase() });
    const notify = (alerts, query = "") =>
      started.call(`/v1/alertmanager${query}`, {
        method: "POST",
        body: JSON.stringify({ version: "4", alerts }),
      });
    /** Resolves to the fingerprint of its cause. */
    async function fail(message, minutes = 0) {
      const sent = report(message, { time: minutesAgo(minutes) });
      await started.send(sent);
      return (await started.reports(`id=${sent.id}`))[0].fingerprint;
    }
    const relatedTo = async (fingerprint) => (await started.call(`/v1/causes/${fingerprint}`)).related;
    return { ...started, notify, fail, relatedTo };
  }

  test("an alert is one report while it fires, and another when it fires again", async () => {
    const { notify, reports, causes } = await start();
    const runbook = `https://wiki.example.com/${"runbooks/".repeat(40)}`;
    const annotations = { summary: "the queue is long", description: "900 jobs wait", runbook_url: runbook };
    const alert = firing(
      { queue: "mail", alertname: "QueueLong", env: "staging" },
      { annotations, generatorURL: linkTo("jobs > 500") },
    );
    expect(await notify([alert])).toMatchObject({ http: 200, accepted: 1 });
    expect(await notify([{ ...alert, annotations: { summary: "still long" } }])).toMatchObject({
      duplicates: 1,
    });
    expect(await reports()).toMatchObject([
      {
        source: "alertmanager",
        subject: 'QueueLong{env="staging", queue="mail"}',
        environment: "staging",
        time: alert.startsAt,
        runbookurl: runbook,
        generatorurl: alert.generatorURL,
        data: {
          name: "QueueLong",
          message: "the queue is long",
          excerpt: "900 jobs wait",
          details: { queue: "mail" },
        },
      },
    ]);
    await notify([resolved(alert, 3)]);
    expect(await causes()).toMatchObject([
      { status: "resolved", resolvedBy: "recovery", hint: expect.stringContaining(runbook) },
    ]);
    await notify([{ ...alert, startsAt: minutesAgo(1) }]);
    await notify([resolved(alert, 3)]);
    expect(await causes()).toMatchObject([{ status: "open", count: 2 }]);
  });

  test("the replicas of a workload are one cause, which lasts until the last recovers, and nodes are not", async () => {
    const { notify, causes } = await start();
    const long = "x".repeat(300);
    const pods = ["pay-7d9f8c6b5-x2k4q", "pay-66b7c8d9f-zt5wn"].map((pod) =>
      firing({ alertname: "Slow", a: long, pod, instance: pod, z: long, severity: pod }),
    );
    await notify(pods);
    await notify([resolved(pods[0]), pods[1]]);
    expect(await causes()).toMatchObject([{ status: "open", count: 2 }]);
    await notify([resolved(pods[1])]);
    await notify(["a", "b"].map((node) => firing({ alertname: "KubeNodeNotReady", pod: "exporter", node })));
    expect((await causes()).map(({ status }) => status)).toEqual(["open", "open", "resolved"]);
  });

  test("the pods of different workloads are different causes", async () => {
    const { notify, causes } = await start();
    await notify(["pay-0", "pay-1", "mail-0"].map((pod) => firing({ alertname: "KubePodNotReady", pod })));
    expect((await causes()).map(({ count }) => count).sort()).toEqual([1, 2]);
  });

  test("the query names the source and the environment, which recover apart", async () => {
    const { notify, causes } = await start();
    const alert = firing({ alertname: "QueueLong" });
    for (const name of ["eu", "us"]) await notify([alert], `?source=prometheus&environment=${name}`);
    await notify([resolved(alert)], "?source=prometheus&environment=eu");
    expect(await causes()).toMatchObject([{ status: "open", sources: [{ name: "prometheus", count: 2 }] }]);
  });

  test.for([
    [{ alertname: "InstanceDown", instance: "db:9187" }, "db:5432", "db"],
    [{ alertname: "TargetDown", service: "db", job: "postgres" }, "db.shop.svc.cluster.local:5432", "db"],
    [
      { alertname: "probe_down", instance: "https://pay.example.com/health" },
      "pay.example.com:443",
      "pay.example.com",
    ],
    [
      { alertname: "WakeSomeone", instance: "192.0.2.5:9100" },
      "192.0.2.5:22",
      "192.0.2.5",
      'pg_up{job="pg"} == 0',
    ],
    [{ alertname: "PostgresqlDown", instance: "127.0.0.1:5432" }, "localhost:5432", "localhost:5432"],
  ])(
    "the alert %j is related to the causes that name its target, though it fires late",
    async ([labels, server, shared, query]) => {
      const { notify, fail, relatedTo, reports } = await start();
      const named = await fail(refused(server), 30);
      await fail(refused("mail:25"), 30);
      await fail(refused("localhost:6379"), 100);
      await notify([firing(labels, { generatorURL: linkTo(query ?? "") })]);
      const [{ fingerprint }] = await reports("source=alertmanager");
      expect(await relatedTo(fingerprint)).toMatchObject([{ fingerprint: named, by: "target", shared }]);
      expect(await relatedTo(named)).toMatchObject([{ fingerprint, by: "target", shared }]);
    },
  );

  test("an alert that was over long before, or says no target is down, is not related", async () => {
    const { notify, fail, relatedTo } = await start();
    const old = firing({ alertname: "InstanceDown", instance: "db:9100" }, { startsAt: minutesAgo(600) });
    await notify([
      old,
      resolved(old, 500),
      firing({ alertname: "DownloadsSlow", instance: "db:9100" }, { generatorURL: linkTo("setup == 0") }),
    ]);
    const named = await fail(refused("db:5432"), 30);
    expect(await relatedTo(named)).toEqual([]);
    await notify([{ ...old, startsAt: minutesAgo(1) }]);
    expect(await relatedTo(named)).toMatchObject([{ name: "InstanceDown" }]);
  });

  test("a bad alert is named and costs no other, whatever it holds", async () => {
    const { notify, call, reports } = await start();
    expect(await notify([null])).toMatchObject({ http: 400, detail: "an alert must be a JSON object" });
    expect((await call("/v1/alertmanager", { method: "POST", body: "[".repeat(100_001) })).http).toBe(413);
    for (const body of ["{", "[]"])
      expect(await call("/v1/alertmanager", { method: "POST", body })).toMatchObject({
        http: 400,
        detail: expect.stringContaining("the body"),
      });
    const text = fc.oneof(fc.string({ unit: "binary" }), fc.jsonValue({ maxDepth: 1 }));
    const map = fc.oneof(
      text,
      fc.dictionary(fc.constantFrom("alertname", "instance", "pod", "summary", "runbook", "__proto__"), text),
    );
    const alert = fc.record({
      status: fc.constantFrom("firing", "resolved", 1),
      labels: map,
      annotations: map,
      startsAt: text,
      endsAt: text,
      generatorURL: text,
    });
    const property = fc.asyncProperty(fc.array(alert, { minLength: 20 }), async (alerts) => {
      const { http, accepted, duplicates, rejected } = await notify([
        ...alerts,
        firing({ alertname: "Good" }),
      ]);
      expect([http, accepted + duplicates + rejected.length]).toEqual([200, alerts.length + 1]);
      expect(rejected.map(({ index }) => index)).not.toContain(alerts.length);
    });
    await fc.assert(property, { seed: 18, numRuns: 30 });
    for (const stored of await reports("limit=1000")) reportSchema.parse(stored);
  });
}
