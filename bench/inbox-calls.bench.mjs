// What people are told in a storm, by the executable, and when replicas die or a destination hangs.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { start, stopAll } from "./inbox-process.mjs";
import { figure } from "./measure.mjs";

const CAUSES = 300;
const MINUTE_MS = 60_000;

const folder = mkdtempSync(join(tmpdir(), "failform-routes-"));
const heard = new Map();
const server = createServer(async (request, response) => {
  const call = await json(request).catch(() => undefined);
  if (!call || request.url === "/hangs") return;
  heard.get(request.url).push({ ...call, at: performance.now() });
  response.end();
});
await once(server.listen(0, "127.0.0.1"), "listening");
const base = `http://127.0.0.1:${server.address().port}`;

// They mostly wait, so all run at once.
const [alone, atOnce, beside, shared, killed] = await Promise.all([
  storm("alone"),
  storm("at-once", { overMs: 0 }),
  storm("beside", { hangs: true }),
  storm("shared", { replicas: 2 }),
  storm("killed", { replicas: 2, killEvery: 25 }),
]);
for (const [what, { calls, untold, longestMs }] of [
  ["over a minute", alone],
  ["at once", atOnce],
  ["while a replica is killed every 5 s", killed],
]) {
  figure(`calls for ${CAUSES} new causes ${what}`, calls, { atMost: 25, unit: "" });
  figure("causes left untold", untold, {
    atMost: 0,
    unit: "",
    note: `the last waited ${(longestMs / 1000).toFixed(0)} s`,
  });
}
figure("causes that two replicas both told", shared.twice, {
  atMost: 0,
  unit: "",
  note: `${shared.calls} calls`,
});
figure(
  "the longest wait for a call beside a destination that hangs, over alone",
  beside.longestMs / alone.longestMs,
  { atMost: 1.25 },
);
await stopAll();
server.close().closeAllConnections();
rmSync(folder, { recursive: true });

async function storm(name, { overMs = MINUTE_MS, replicas = 1, hangs = false, killEvery = Infinity } = {}) {
  const calls = [];
  heard.set(`/${name}`, calls);
  const routes = [...(hangs ? ["hangs"] : []), name].map((path) => ({
    name: path,
    webhook: { url: `${base}/${path}` },
  }));
  const env = { FAILFORM_INBOX_NOTIFY: join(folder, `${name}.json`) };
  writeFileSync(env.FAILFORM_INBOX_NOTIFY, JSON.stringify({ routes }));
  const served = [await start(env)];
  while (served.length < replicas) served.push(await start(env, served[0].database));

  const sent = new Map();
  const began = performance.now();
  for (let n = 0; n < CAUSES; n++) {
    await setTimeout(Math.max(began + (n * overMs) / CAUSES - performance.now(), 0));
    const turn = n % replicas;
    await served[turn].post(JSON.stringify({ message: `fault ${n}`, groupKey: `fault-${n}` }));
    sent.set(`fault ${n}`, performance.now());
    if ((n + 1) % killEvery > 0) continue;
    await served[turn].kill();
    served[turn] = await start(env, served[turn].database);
  }
  // A call that was under way when its replica died comes again, and is known by its id.
  const told = () =>
    (killEvery < Infinity ? [...new Map(calls.map((call) => [call.id, call])).values()] : calls).flatMap(
      (call) => (call.calls ?? [call]).map(({ cause }) => ({ message: cause.message, at: call.at })),
    );
  const untold = () => CAUSES - new Set(told().map(({ message }) => message)).size;
  for (const deadline = performance.now() + MINUTE_MS; untold() > 0 && performance.now() < deadline; )
    await setTimeout(100);
  return {
    calls: calls.length,
    untold: untold(),
    twice: told().length - (CAUSES - untold()),
    longestMs: Math.max(...told().map(({ message, at }) => at - sent.get(message))),
  };
}
