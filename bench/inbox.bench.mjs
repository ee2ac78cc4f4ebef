// Durable ingest beside bare inserts, the causes page at two sizes, and sending during a search. On SQLite.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inbox } from "@failform/inbox";
import Fastify from "fastify";
import Libsql from "libsql";
import { figure, median, race } from "./measure.mjs";

const BATCH = 500;
const BATCHES_A_ROUND = 10;
const CAUSES = 200;
const SOURCES = ["workflow-runner", "release-api", "device-agent", "node-daemon"];
const WEEK_MS = 7 * 86_400_000;

const folder = mkdtempSync(join(tmpdir(), "failform-bench-"));
try {
  await measureIngest();
  await measureCausesPage();
} finally {
  rmSync(folder, { recursive: true });
}

async function measureIngest() {
  const served = await start("ingest");
  const stored = new Libsql(served.path);
  // The inbox makes the bare database's table and indexes, so that they are the same.
  const bare = await start("bare");
  await bare.close();
  const db = new Libsql(bare.path);
  db.exec("pragma synchronous = full");
  const insert = db.prepare(`insert into inbox_reports values (${Array(15).fill("?")})`);
  const insertAll = db.transaction((rows) => {
    for (const row of rows) insert.run(row);
  });

  const rounds = [];
  for (let round = -1; round < 7; round++) {
    const bodies = Array.from({ length: BATCHES_A_ROUND }, () =>
      JSON.stringify(Array.from({ length: BATCH }, (_, index) => report(index % 20, index, Date.now()))),
    );
    const inboxMs = await timed(async () => {
      for (const body of bodies) await served.post(body);
    });
    const rows = stored
      .prepare("select * from inbox_reports where seq > ? order by seq")
      .raw()
      .all([(round + 1) * BATCH * BATCHES_A_ROUND]);
    if (rows.length !== BATCH * BATCHES_A_ROUND) throw new Error(`the inbox stored ${rows.length} reports`);
    const bareMs = await timed(() => {
      for (let first = 0; first < rows.length; first += BATCH) insertAll(rows.slice(first, first + BATCH));
    });
    if (round >= 0) rounds.push({ inboxMs, bareMs });
  }
  await served.close();

  const rate = (key) => Math.round((BATCH * BATCHES_A_ROUND * 1000) / median(rounds.map((one) => one[key])));
  figure("inbox ingest rate, of bare inserts", median(rounds.map((one) => one.bareMs / one.inboxMs)), {
    atLeast: 0.25,
    note: `${rate("inboxMs")} and ${rate("bareMs")} reports a second, in batches of ${BATCH}`,
  });
}

async function measureCausesPage() {
  const small = await startFilled("small", 100_000);
  const large = await startFilled("large", 1_000_000);
  for (const [what, query, target] of [
    ["causes page", "status=open", { atMost: 2 }],
    ["causes page for one app", "status=open&source=release-api", { atMost: 2 }],
    ["causes page for the last hour", "status=open&since=1h", {}],
    ["causes page with a text search", "status=open&q=registry-7.example", {}],
    ["causes page with a search that all match", "status=open&q=refused", {}],
  ]) {
    const load = (served) => () =>
      Promise.all([served.get(`/v1/causes?${query}`), served.get("/v1/filters")]);
    const rounds = target.atMost ? { rounds: 41, warmUp: 5 } : { rounds: 3 };
    const ms = await race({ small: load(small), large: load(large) }, rounds);
    figure(`${what}, 1,000,000 reports against 100,000`, ms.large / ms.small, {
      ...target,
      note: `${ms.large.toFixed(1)} and ${ms.small.toFixed(1)} ms`,
    });
  }
  await measureSendingDuringSearch(large);
  await Promise.all([small.close(), large.close()]);
}

/** A word that no report has makes either list read them all. */
async function measureSendingDuringSearch(served) {
  for (const list of ["causes", "reports"]) {
    let searchMs;
    let slowestMs = 0;
    const search = timed(() => served.get(`/v1/${list}?q=nonesuch`)).then((ms) => {
      searchMs = ms;
    });
    while (searchMs === undefined) {
      const body = JSON.stringify(report(0, 0, Date.now()));
      slowestMs = Math.max(slowestMs, await timed(() => served.post(body)));
    }
    await search;
    figure(`a sender's longest wait during a search of the ${list}, over the search`, slowestMs / searchMs, {
      atMost: 0.2,
      note: `${slowestMs.toFixed(0)} and ${searchMs.toFixed(0)} ms`,
    });
  }
}

/**
 * An inbox with a week of reports. Posting a million would take minutes, so one of each kind is posted, and
 * SQL repeats them through the week and counts them.
 */
async function startFilled(name, size) {
  const served = await start(name);
  const now = Date.now();
  const kinds = CAUSES * SOURCES.length;
  const seeds = Array.from({ length: kinds }, (_, n) => report(n % CAUSES, Math.floor(n / CAUSES), now));
  await served.post(JSON.stringify(seeds));
  const facet = "fingerprint, source, environment, phase, fault";
  const db = new Libsql(served.path, { timeout: 5000 });
  db.exec(`
    pragma synchronous = off; pragma cache_size = -500000;
    begin immediate;
    with recursive copies(n) as (select ${kinds} union all select n + 1 from copies where n + 1 < ${size})
    insert into inbox_reports select null, printf('%08d', n), ${facet}, subject,
      ${now - WEEK_MS} + n * ${WEEK_MS} / ${size}, received, words, report, count, span, samples
    from copies cross join inbox_reports on seq = 1 + n * 7919 % ${kinds};
    delete from inbox_facet_totals; delete from inbox_facet_hours;
    delete from inbox_cause_totals; delete from inbox_cause_hours;
    insert into inbox_facet_totals select ${facet}, count(*), min(time), max(time)
    from inbox_reports not indexed group by ${facet};
    insert into inbox_facet_hours select time - time % 3600000 as hour, ${facet}, count(*)
    from inbox_reports where time >= ${now - 86_400_000} group by hour, ${facet};
    insert into inbox_cause_totals select fingerprint, sum(count), min(first_seen), max(last_seen)
    from inbox_facet_totals group by fingerprint;
    insert into inbox_cause_hours select fingerprint, hour, sum(count)
    from inbox_facet_hours group by fingerprint, hour;
    update inbox_shares set count = count * ${size / kinds};
    commit;
    pragma wal_checkpoint(truncate);
  `);
  db.close();
  const { results } = await served.get(`/v1/causes?limit=${CAUSES}`);
  const counted = results.reduce((sum, { count }) => sum + count, 0);
  if (counted !== size) throw new Error(`the inbox counts ${counted} reports, not ${size}`);
  return served;
}

async function start(name) {
  const path = join(folder, `${name}.db`);
  const app = Fastify();
  await app.register(inbox, { database: `sqlite:${path}` });
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  async function call(route, options) {
    // Filling a database holds up this process for longer than a connection is kept alive.
    const response = await fetch(url + route, { ...options, headers: { connection: "close" } });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  return {
    path,
    get: call,
    post: (body) => call("/v1/reports", { method: "POST", body }),
    close: () => app.close(),
  };
}

function report(cause, n, time) {
  const registry = `registry-${cause}.example.com:5000`;
  return {
    specversion: "1.0",
    type: "failform.failure.v1",
    id: randomUUID(),
    source: SOURCES[(n + Math.floor(n / 20)) % SOURCES.length],
    time: new Date(time).toISOString(),
    subject: `web/v${n}`,
    environment: "production",
    data: {
      name: "ErrImagePull",
      message: `failed to pull image "${registry}/web:${n}": connect: connection refused`,
      phase: "deploy",
      details: { pod: `web-${n}` },
      cause: {
        name: "RegistryUnreachable",
        message: `registry ${registry} refused the connection`,
        cause: null,
        phase: null,
        fault: "infrastructure",
        retryable: true,
      },
    },
  };
}

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}
