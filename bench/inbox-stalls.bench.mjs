// What one sender can cost the others: made-up names, wide envelopes and stalled uploads. The executable, on SQLite.
import { request } from "node:http";
import { execa } from "execa";
import { measureWait, start, stopAll } from "./inbox-process.mjs";
import { figure, race } from "./measure.mjs";

const UPLOADS = 150;
const UPLOAD_BYTES = 4e6;

try {
  await measureNames();
  await measureWidth();
  await measureUploads();
} finally {
  await stopAll();
}

async function measureNames() {
  const [few, many] = [await startWithNames(1000), await startWithNames(100_000)];
  const page = (served) => () => Promise.all([served.call("/v1/causes"), served.call("/v1/filters")]);
  const ms = await race({ few: page(few), many: page(many) }, { rounds: 41, warmUp: 5 });
  figure("causes page, 100,000 sources and phases against 1,000", ms.many / ms.few, {
    atMost: 2,
    note: `${ms.many.toFixed(1)} and ${ms.few.toFixed(1)} ms`,
  });
  const [small, large] = [await few.call("/v1/causes"), await many.call("/v1/causes")];
  figure("its size", large.length / small.length, { atMost: 2, note: `${large.length} bytes` });
  for (const query of ["environment=prod", "since=1h"])
    await measureWait(`/v1/causes?${query}`, many, () => many.call(`/v1/causes?${query}`));
}

async function measureWidth() {
  const served = await start();
  const details = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`k${n}`, 1]));
  const [wide, batch] = [
    { message: "down", details: details(250_000) },
    Array(20).fill({ message: "down", details: details(7000) }),
  ].map((body) => JSON.stringify(body));
  const ms = await race(
    { parse: () => JSON.parse(wide), store: () => served.post(wide) },
    { rounds: 5, warmUp: 1 },
  );
  figure("storing 250,000 details, over JSON.parse of them", ms.store / ms.parse, {
    atMost: 4,
    note: `${ms.store.toFixed(0)} and ${ms.parse.toFixed(0)} ms`,
  });
  await measureWait("a batch of wide envelopes", served, () => served.post(batch), 0.5);
}

async function measureUploads() {
  const served = await start();
  const resident = async () =>
    Number((await execa("ps", ["-o", "rss=", "-p", String(served.pid)])).stdout) * 1024;
  await served.post('{"message": "before"}');
  const before = await resident();
  const body = Buffer.alloc(UPLOAD_BYTES, " ");
  const uploads = Array.from({ length: UPLOADS }, () =>
    request(`${served.url}/v1/reports`, { method: "POST", headers: { "content-length": UPLOAD_BYTES + 1 } }),
  );
  await Promise.all(
    uploads.map((upload) => new Promise((done) => upload.on("error", done).write(body, done))),
  );
  await served.post('{"message": "during"}');
  const added = (await resident()) - before;
  for (const upload of uploads) upload.destroy();
  figure(`memory that ${UPLOADS} stalled uploads add, over their size`, added / (UPLOADS * UPLOAD_BYTES), {
    atMost: 0.25,
    note: `${(added / 1e6).toFixed(0)} MB`,
  });
}

async function startWithNames(count) {
  const served = await start();
  const common = { specversion: "1.0", type: "failform.failure.v1", environment: "prod", time: new Date() };
  for (let first = 0; first < count; first += 1000) {
    const names = Array.from({ length: 1000 }, (_, n) => `name-${first + n}`);
    const batch = names.map((name) => ({
      ...common,
      id: name,
      source: name,
      data: { message: "down", phase: name },
    }));
    await served.post(JSON.stringify(batch));
  }
  return served;
}
