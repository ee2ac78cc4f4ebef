// Recognising and fingerprinting 16 KiB of hostile repetition, beside as much plain text.
import { readdirSync, readFileSync } from "node:fs";
import { recognise } from "@failform/diagnose";
import { fingerprint } from "@failform/error-envelope";
import { figure, race } from "./measure.mjs";

const LENGTH = 16 * 1024;
const FOLDERS = [
  "diagnose/src/catalogue",
  "diagnose/src/culprit",
  "diagnose/src/structure",
  "error-envelope/src/group",
];
const MARKS = [..."a1A .:/-_'\"`([{=@#\\\t"];
const SLOWEST = 20;

/** What every pattern's source spells out, and each pair of the marks that patterns repeat. */
function pieces() {
  const sources = FOLDERS.flatMap((name) => {
    const folder = new URL(`../packages/${name}/`, import.meta.url);
    const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".ts"));
    return files.map((file) => readFileSync(new URL(file, folder), "utf8"));
  });
  const lines = sources.flatMap((source) => source.split("\n"));
  const patterns = lines.filter(
    (line) => /[ (]\/[^/* ]|`/.test(line) && !/^import|hint:|^\s*(?:\/[/*]|\*)/.test(line),
  );
  const words = patterns.flatMap((line) => line.replace(/\\[a-zA-Z]/g, "|").match(/[\w '":=,-]{3,}/g) ?? []);
  const pairs = MARKS.flatMap((first) => MARKS.map((second) => first + second));
  return [...new Set([...words.map((word) => `${word} `), ...words.map((word) => `${word}a.1:`), ...pairs])];
}

let calls = 0;

/** The text in each field that patterns read. A count leads it, so that nothing is remembered. */
const PLACES = {
  "a message": (text) => ({ name: "Error", message: text }),
  "a message of many lines": (text) => ({
    name: "Error",
    message: `error: ${text.replace(/.{1000}/g, "$&\n")}`,
  }),
  "the level above an outage": (text) => ({ message: text, cause: { message: "connection refused" } }),
  "the level above a full disk": (text) => ({ message: text, cause: { message: "no space left on device" } }),
  "a command": (text) => ({ message: "returned error: 404", details: { command: `curl ${text}` } }),
  "a stack": (text) => ({ name: "TypeError", message: "x", stack: text.replace(/.{300}/g, "    at $&\n") }),
};

function work(place, piece) {
  const {
    name = "Error",
    cause = null,
    ...fields
  } = place(`${calls++} ${piece.repeat(LENGTH / piece.length)}`);
  const envelope = { name, cause, phase: null, ...fields };
  const started = performance.now();
  fingerprint(recognise(envelope, { maxBytes: 4 * LENGTH }));
  return performance.now() - started;
}

const all = pieces();
for (const [what, place] of Object.entries(PLACES)) {
  // One try finds the slow ones, and a pause of the machine's among them. So those are timed again.
  const tried = all.map((piece) => ({ piece, ms: work(place, piece) })).sort((a, b) => b.ms - a.ms);
  const slow = tried.slice(0, SLOWEST).map(({ piece }) => [piece, () => work(place, piece)]);
  const plain = () => work(place, "the worker could not save order 17 for its owner, ");
  const { "": plainMs, ...ms } = await race({ "": plain, ...Object.fromEntries(slow) });
  const [piece, worst] = Object.entries(ms).sort((a, b) => b[1] - a[1])[0];
  figure(`the worst of ${all.length} repetitions in ${what}, over plain text`, worst / plainMs, {
    atMost: 30,
    note: `${JSON.stringify(piece)}, ${worst.toFixed(1)} ms`,
  });
}
