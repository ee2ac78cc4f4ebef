// Durable ingest beside bare inserts, on SQLite, for each kind of report that recognition treats differently.
import { recognise } from "@failform/diagnose";
import Libsql from "libsql";
import { bug, failedPull, missingProfile, refusedCall, report, startInbox, timed } from "./inbox-server.mjs";
import { figure, median } from "./measure.mjs";

const BATCH = 500;
const ROUND = 10 * BATCH;
const CAUSES = 20;

const WORKLOADS = {
  "known causes that a reporter has named": (cause, n) => recognise(refusedCall(cause, n)),
  "known causes with one wording": failedPull,
  "known causes whose words differ in each report": refusedCall,
  "unknown causes whose words differ in each report": missingProfile,
  "mistakes in code, with stacks": bug,
};

for (const [index, [what, failure]] of Object.entries(WORKLOADS).entries()) {
  const rounds = await measure(index, failure);
  const rate = (key) => Math.round((ROUND * 1000) / median(rounds.map((one) => one[key])));
  figure(`ingest of ${what}, over bare inserts`, median(rounds.map((one) => one.bareMs / one.inboxMs)), {
    atLeast: 0.25,
    note: `${rate("inboxMs")} and ${rate("bareMs")} reports a second, in batches of ${BATCH}`,
  });
}

async function measure(name, failure) {
  const served = await startInbox(`ingest-${name}`);
  const stored = new Libsql(served.path);
  // The inbox makes the bare database's table and indexes, so that they are the same.
  const bare = await startInbox(`bare-${name}`);
  await bare.close();
  const db = new Libsql(bare.path);
  db.exec("pragma synchronous = full");
  const insert = db.prepare(`insert into inbox_reports values (${Array(15).fill("?")})`);
  const insertAll = db.transaction((rows) => {
    for (const row of rows) insert.run(row);
  });

  let sent = 0;
  const next = () => report(failure(sent % CAUSES, sent), sent++);
  const rounds = [];
  for (let round = -1; round < 7; round++) {
    const before = sent;
    const bodies = Array.from({ length: ROUND / BATCH }, () =>
      JSON.stringify(Array.from({ length: BATCH }, next)),
    );
    const inboxMs = await timed(async () => {
      for (const body of bodies) await served.post(body);
    });
    const rows = stored.prepare("select * from inbox_reports where seq > ? order by seq").raw().all([before]);
    if (rows.length !== ROUND) throw new Error(`the inbox stored ${rows.length} reports`);
    const bareMs = await timed(() => {
      for (let first = 0; first < rows.length; first += BATCH) insertAll(rows.slice(first, first + BATCH));
    });
    if (round >= 0) rounds.push({ inboxMs, bareMs });
  }
  const { results } = await served.get("/v1/causes");
  if (results.length !== CAUSES) throw new Error(`the inbox made ${results.length} causes, not ${CAUSES}`);
  await served.close();
  return rounds;
}
