// The causes page at two sizes, and sending during a search. On SQLite.
import Libsql from "libsql";
import { failedPull, report, SOURCES, startInbox, timed } from "./inbox-server.mjs";
import { figure, race } from "./measure.mjs";

const CAUSES = 200;
const WEEK_MS = 7 * 86_400_000;

await measureCausesPage();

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
      const body = JSON.stringify(report(failedPull(0, 0), 0));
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
  const served = await startInbox(name);
  const now = Date.now();
  const kinds = CAUSES * SOURCES.length;
  const seeds = Array.from({ length: kinds }, (_, n) => {
    const source = Math.floor(n / CAUSES);
    return report(failedPull(n % CAUSES, source), source, now);
  });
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
    update inbox_cause_shares set count = count * ${size / kinds};
    commit;
    pragma wal_checkpoint(truncate);
  `);
  db.close();
  const { results } = await served.get(`/v1/causes?limit=${CAUSES}`);
  const counted = results.reduce((sum, { count }) => sum + count, 0);
  if (counted !== size) throw new Error(`the inbox counts ${counted} reports, not ${size}`);
  return served;
}
