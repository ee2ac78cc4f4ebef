// Debian's Alertmanager, which is given alerts as Prometheus gives them.
import { scratch } from "@failform/test-support/executables";
import { freePort } from "@failform/test-support/free-port";
import { eventually } from "@failform/test-support/receiver";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { minutesAgo, startInbox } from "./start.js";

async function startAlertmanager(inboxUrl) {
  const config = `
route: {receiver: failform, group_by: [alertname], group_wait: 0s, group_interval: 200ms, repeat_interval: 200ms}
receivers:
  - name: failform
    webhook_configs:
      - url: ${inboxUrl}/v1/alertmanager
        http_config:
          authorization:
            credentials: sending0123
`;
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [
    "--config.file=config.yaml",
    "--storage.path=data",
    "--cluster.listen-address=",
    `--web.listen-address=${address}`,
  ];
  const server = execa("prometheus-alertmanager", flags, {
    cwd: scratch({ "config.yaml": config }),
    reject: false,
  });
  onTestFinished(async () => {
    server.kill();
    await server;
  });
  return (alerts) =>
    eventually(async () => {
      const request = {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(alerts),
      };
      expect((await fetch(`http://${address}/api/v2/alerts`, request)).status).toBe(200);
    });
}

test("its repeats are one report, related to the outage, and its resolved alerts are recoveries", async () => {
  const { url, call, send } = await startInbox({ tokens: { send: ["sending0123"], read: ["reading0123"] } });
  const read = (path) => call(`/v1/${path}`, { headers: { authorization: "Bearer reading0123" } });
  const raise = await startAlertmanager(url);
  await send({ message: "dial tcp db:5432: connect: connection refused" }, "?source=billing", {
    authorization: "Bearer sending0123",
  });
  const [db, cache] = ["db:9187", "cache:9121"].map((instance) => ({
    labels: { alertname: "InstanceDown", instance, severity: "page" },
    annotations: { summary: `${instance} does not answer`, runbook_url: "https://wiki.example.com/down" },
    generatorURL: "http://prometheus:9090/graph?g0.expr=up+%3D%3D+0&g0.tab=1",
    startsAt: minutesAgo(1),
  }));
  await raise([db, cache]);
  await eventually(async () => {
    const repeats = /reports_total{outcome="duplicate"} (\d+)/.exec(
      await (await fetch(`${url}/metrics`)).text(),
    );
    expect(Number(repeats[1])).toBeGreaterThan(4);
  });
  const { results } = await read("reports?source=alertmanager");
  expect(results).toHaveLength(2);
  const [ofDb, ofCache] = [db, cache].map(({ labels }) =>
    results.find(({ instance }) => instance === labels.instance),
  );
  expect(ofDb).toMatchObject({
    runbookurl: db.annotations.runbook_url,
    generatorurl: db.generatorURL,
    time: db.startsAt,
  });
  expect((await read(`causes/${ofDb.fingerprint}`)).related).toMatchObject([
    { name: "ConnectionRefused", by: "target", shared: "db" },
  ]);

  await raise([{ ...db, endsAt: minutesAgo(0) }]);
  await eventually(async () =>
    expect((await read(`causes/${ofDb.fingerprint}`)).resolvedBy).toBe("recovery"),
  );
  expect(await read(`causes/${ofCache.fingerprint}`)).toMatchObject({
    status: "open",
    count: 1,
    related: [],
  });
});
