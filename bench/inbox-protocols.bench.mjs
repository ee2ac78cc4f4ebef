// Sentry's events beside our own reports, and what bodies that are packed to hurt cost the inbox.
import { randomUUID } from "node:crypto";
import { Agent, request } from "node:http";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { toEnvelope } from "@failform/error-envelope";
import * as Sentry from "@sentry/node";
import { measureWait, start, stopAll } from "./inbox-process.mjs";
import { figure, median, race } from "./measure.mjs";

const CONNECTIONS = 50;
const ROUND = 3000;
const KEY = "sending0123";
const BOMBS = 50;

try {
  await measureRate();
  await measureBombs();
} finally {
  await stopAll();
}

/** The same failure either way. Ours is not named yet, so that the inbox has the same to do with both. */
async function measureRate() {
  const served = await start({ FAILFORM_INBOX_SEND_TOKEN: KEY, FAILFORM_INBOX_READ_TOKEN: "reading0123" });
  const error = new Error("invoice NUMBER was not sent", {
    cause: new Error("connect ECONNREFUSED db:5432"),
  });
  const report = JSON.stringify({
    ...{
      specversion: "1.0",
      type: "failform.failure.v1",
      id: "IDENTITY",
      source: "billing",
      time: new Date(),
    },
    data: toEnvelope(error),
  });
  const envelope = await sentryEnvelopeOf(error);
  const auth = { "x-sentry-auth": `Sentry sentry_version=7, sentry_key=${KEY}` };
  const ways = {
    own: { path: "/v1/reports", text: report, headers: { authorization: `Bearer ${KEY}` } },
    plain: { path: "/api/1/envelope/", text: envelope, headers: auth },
    gzipped: {
      path: "/api/1/envelope/",
      text: envelope,
      headers: { ...auth, "content-encoding": "gzip" },
      pack: gzipSync,
    },
  };
  const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS });
  const rates = { own: [], plain: [], gzipped: [] };
  for (let round = -1; round < 7; round++) {
    for (const [way, { path, text, headers, pack = Buffer.from }] of Object.entries(ways)) {
      const bodies = Array.from({ length: ROUND }, (_, n) =>
        pack(text.replaceAll("IDENTITY", randomUUID().replaceAll("-", "")).replace("NUMBER was", `${n} was`)),
      );
      const began = performance.now();
      const sendAll = async () => {
        while (bodies.length > 0) await post(served.url + path, { agent, headers }, bodies.pop());
      };
      await Promise.all(Array.from({ length: CONNECTIONS }, sendAll));
      if (round >= 0) rates[way].push((ROUND * 1000) / (performance.now() - began));
    }
  }
  agent.destroy();
  const { results } = JSON.parse(
    await served.call("/v1/causes", { headers: { authorization: "Bearer reading0123" } }),
  );
  if (results.length !== 1 || results[0].count !== 24 * ROUND)
    throw new Error("not all were stored, as one cause");
  for (const way of ["plain", "gzipped"]) {
    figure(
      `single Sentry events, ${way}, over our own single reports`,
      median(rates[way].map((rate, n) => rate / rates.own[n])),
      {
        atLeast: 0.5,
        note: `${Math.round(median(rates[way]))} and ${Math.round(median(rates.own))} a second, of ${envelope.length} and ${report.length} bytes`,
      },
    );
  }
}

/** What the real SDK sends for it. */
async function sentryEnvelopeOf(error) {
  let text = "";
  const keep = async ({ body }) => {
    if (body.includes('{"type":"event"}')) text = body;
    return {};
  };
  Sentry.init({
    dsn: `http://${KEY}@127.0.0.1/1`,
    release: "billing@1",
    transport: (options) => Sentry.createTransport(options, keep),
  });
  const id = Sentry.captureException(error);
  await Sentry.close();
  return text.replaceAll(id, "IDENTITY");
}

function post(url, options, body, expected = [200]) {
  return new Promise((resolve, reject) => {
    const answered = (response) => {
      if (!expected.includes(response.statusCode))
        reject(new Error(`${url} answered ${response.statusCode}`));
      response.resume().on("end", resolve);
    };
    request(url, { method: "POST", ...options }, answered)
      .on("error", reject)
      .end(body);
  });
}

async function measureBombs() {
  const served = await start();
  const send = (body, expected) => () =>
    post(`${served.url}/api/1/envelope/`, { headers: { "content-encoding": "br" } }, body, expected);
  // Brotli with its widest window packs tightest, and takes the most to unpack.
  const params = { [constants.BROTLI_PARAM_QUALITY]: 4, [constants.BROTLI_PARAM_LGWIN]: 24 };
  const bomb = brotliCompressSync(Buffer.alloc(2 ** 30), { params });
  const largest = brotliCompressSync(`{}\n{"type":"attachment"}\n${"x".repeat(15 * 2 ** 20)}`, { params });
  await served.post('{"message": "before"}');
  const before = served.peakBytes();
  const ms = await race({ bomb: send(bomb, [413]), largest: send(largest) });
  figure("refusing a body that unpacks to 1 GiB, over taking one of 15 MiB", ms.bomb / ms.largest, {
    atMost: 2,
    note: `${ms.bomb.toFixed(0)} and ${ms.largest.toFixed(0)} ms, for ${bomb.length} bytes sent`,
  });
  const crowd = () => Promise.all(Array.from({ length: BOMBS }, send(bomb, [413, 429])));
  await measureWait(`${BOMBS} such bodies at once`, served, crowd);
  const added = served.peakBytes() - before;
  figure("memory that they add at the peak, over what one unpacks to", added / 2 ** 30, {
    atMost: 0.25,
    note: `${(added / 1e6).toFixed(0)} MB`,
  });
}
