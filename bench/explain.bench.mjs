// `explain` beside merely splitting the same log into lines, and how it scales with size.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { explain, explainStream } from "@failform/diagnose";
import { rootCause } from "@failform/error-envelope";
import { figure, median, race } from "./measure.mjs";

const MB = 1e6;
const CAUSE = "error: cannot write /var/lib/shop/orders.db: No space left on device";
const WORDS = "cart order invoice user session worker queue cache index shard route price stock".split(" ");

let seed = 1;
function random(below) {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  return (seed >>> 8) % below;
}
const word = () => WORDS[random(WORDS.length)];
const time = () => new Date(1.7e12 + random(1e7) * 1000).toISOString();
const pick = (lines) => lines[random(lines.length)]();

/** Each makes one line of a kind of log. */
const LOGS = {
  "a build log": () =>
    pick([
      () =>
        `Downloading https://repo.example/${word()}/${word()}-${random(9)}.${random(20)}.jar (${random(900)} kB)`,
      () => `gcc -O2 -Wall -Werror -Iinclude -c src/${word()}/${word()}.c -o build/${word()}.o`,
      () => `    \x1b[32m✓\x1b[0m the ${word()} keeps its ${word()} (${random(90)}ms)`,
      () => `src/${word()}.c:${random(900)}:${random(80)}: warning: unused variable '${word()}'`,
      () => `[INFO] Building ${word()}-${word()} ${random(9)}.0`,
    ]),
  "a JSON log": () =>
    JSON.stringify({
      time: time(),
      level: random(50) === 0 ? "error" : "info",
      msg: `${word()} ${word()} handled`,
      ms: random(900),
    }),
  "a log of nothing but errors": () =>
    `${time()} ERROR failed to update the ${word()} of ${word()} ${random(1e6)}: the ${word()} ${word()} is locked`,
};
const TARGETS = { "a log of nothing but errors": 8 };

function linesOf(line, bytes) {
  let log = "";
  while (log.length < bytes) log += `${line()}\n`;
  return Buffer.from(log);
}

function* inChunks(bytes) {
  for (let at = 0; at < bytes.length; at += 2 ** 16) yield bytes.subarray(at, at + 2 ** 16);
}

async function split(bytes) {
  const lines = createInterface({ input: Readable.from(inChunks(bytes)), crlfDelay: Infinity });
  await once(
    lines.on("line", () => {}),
    "close",
  );
}

function check(envelope) {
  if (rootCause(envelope).code !== "ENOSPC") throw new Error(`the wrong cause: ${JSON.stringify(envelope)}`);
}

for (const [name, line] of Object.entries(LOGS)) {
  for (const size of [1, 20]) {
    const log = Buffer.concat([linesOf(line, size * MB), Buffer.from(`${CAUSE}\nmake: *** [all] Error 2\n`)]);
    const ms = await race(
      {
        split: () => split(log),
        explain: async () => check(await explainStream(Readable.from(inChunks(log)))),
      },
      { warmUp: 3 },
    );
    const note = `${Math.round((size * 1000) / ms.explain)} MB/s`;
    figure(`explain against readline, ${size} MB of ${name}`, ms.explain / ms.split, {
      atMost: TARGETS[name] ?? 5,
      note,
    });
  }
}

/** Pipes that many megabytes into `failform explain`, with the cause in the middle. */
async function stream(megabytes) {
  const block = linesOf(LOGS["a build log"], MB);
  const cli = fileURLToPath(new URL("../packages/cli/bin/failform.js", import.meta.url));
  // A child's own maxRSS starts from this process's, so it samples its memory instead.
  const reportPeak = `data:text/javascript,let peak = 0;
    const sample = () => (peak = Math.max(peak, process.memoryUsage.rss()));
    setInterval(sample, 5).unref();
    process.on("exit", () => console.error(sample()));`;
  const start = performance.now();
  const child = spawn(process.execPath, ["--import", reportPeak, cli, "explain", "--json"]);
  const blocks = Array.from({ length: megabytes }, () => block).toSpliced(
    megabytes / 2,
    0,
    Buffer.from(`${CAUSE}\n`),
  );
  const [output, peak] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    pipeline(blocks, child.stdin),
  ]);
  check(JSON.parse(output));
  return { ms: performance.now() - start, peak: Number(peak) / MB };
}

const small = [await stream(100), await stream(100), await stream(100)];
const large = await stream(1000);
figure("failform explain, 1 GB against 100 MB", large.ms / median(small.map(({ ms }) => ms)), { atMost: 11 });
figure("failform explain, peak memory on 1 GB", large.peak, { atMost: 150, unit: " MB" });

// Ten times the text would take a quadratic pattern a hundred times as long.
const PIECES = [
  "a",
  " ",
  "a: ",
  "a.",
  "(1",
  '"',
  "\\",
  "\r",
  "\x1b[",
  "{",
  "error: ",
  "failed to pull image ",
  "rpc error: code = A desc = ",
  'Node a is reporting: "',
  "\n│ Error: a",
  "\n  Warning  Failed  1s  kubelet  a",
  '\nfatal: [a]: FAILED! => {"msg": "',
  '{"error":',
  "\n  - conditions:",
  "\nnpm error a",
];
let worst = { growth: 0 };
for (const piece of PIECES) {
  const [short, long] = [1, 10].map((size) => `error: ${piece.repeat((size * MB) / piece.length)}`);
  const ms = await race({ short: () => explain(short), long: () => explain(long) }, { rounds: 3 });
  if (ms.long / ms.short > worst.growth) worst = { growth: ms.long / ms.short, piece, ms: ms.long };
}
figure("a 10 MB line against a 1 MB line, at worst", worst.growth, {
  atMost: 30,
  note: `${JSON.stringify(worst.piece)} repeated, ${Math.round(worst.ms)} ms`,
});

const CHAINS = {
  JVM: (levels) =>
    `a.TopException: top\n${"\tat a.B.c(B.java:1)\nCaused by: a.LayerException: layer\n".repeat(levels)}`,
  Python: (levels) =>
    Array(levels)
      .fill('Traceback (most recent call last):\n  File "a.py", line 1\nValueError: layer\n')
      .join("\nThe above exception was the direct cause of the following exception:\n\n"),
};
for (const [name, chain] of Object.entries(CHAINS)) {
  const [short, long] = [1000, 10_000].map(chain);
  const ms = await race({ short: () => explain(short), long: () => explain(long) }, { rounds: 3 });
  figure(`a ${name} trace of 10,000 levels against 1,000`, ms.long / ms.short, {
    atMost: 30,
    note: `${Math.round(ms.long)} ms`,
  });
}
