// A three-deep chain through toEnvelope and toError, beside serialize-error and pino's serializer.
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { toEnvelope, toError } from "@failform/error-envelope";
import { build } from "esbuild";
import pino from "pino";
import { deserializeError, serializeError } from "serialize-error";
import { figure, race } from "./measure.mjs";

const COUNT = 5000;

function chain(id = 1) {
  const refused = Object.assign(new Error(`connect ECONNREFUSED 127.0.0.1:${id}`), {
    code: "ECONNREFUSED",
    port: id,
  });
  const cause = new Error(`cannot load release ${id}`, { cause: refused });
  return new Error(`cannot deploy web-${id}`, { cause });
}

const ENCODERS = {
  peer: serializeError,
  pino: pino.stdSerializers.errWithCause,
  withStacks: toEnvelope,
  withoutStacks: (error) => toEnvelope(error, { stack: false }),
};
const each = (milliseconds) => `${((1000 * milliseconds) / COUNT).toFixed(1)} µs`;
const beside = (ours, theirs) => `${each(ours)} against ${each(theirs)}`;

async function encode(what, errorAt) {
  const rounds = 15;
  const candidates = Object.entries(ENCODERS).map(([name, encoder]) => {
    const batches = Array.from({ length: rounds + 1 }, () => Array.from({ length: COUNT }, errorAt));
    return [name, () => batches.pop().map((error) => JSON.stringify(encoder(error)).length)];
  });
  const ms = await race(Object.fromEntries(candidates), { rounds });
  for (const [how, ours, theirs, target] of [
    ["with stacks, over serialize-error", ms.withStacks, ms.peer, { atMost: 1 }],
    ["without stacks, over serialize-error", ms.withoutStacks, ms.peer, { atMost: 1 }],
    ["with stacks, over pino", ms.withStacks, ms.pino, {}],
  ]) {
    figure(`encode ${what} ${how}`, ours / theirs, { ...target, note: beside(ours, theirs) });
  }
}

// V8 formats a stack when it is first read, which only new errors pay for.
await encode("new errors", (_, index) => chain(index));
const same = chain();
await encode("one error again", () => same);

const decoder = (decode, json) => () => Array.from({ length: COUNT }, () => decode(JSON.parse(json)).message);
const decoding = await race({
  peer: decoder(deserializeError, JSON.stringify(serializeError(chain()))),
  ours: decoder(toError, JSON.stringify(toEnvelope(chain()))),
});
figure("decode, over serialize-error", decoding.ours / decoding.peer, {
  atMost: 1,
  note: beside(decoding.ours, decoding.peer),
});

const huge = new Error(`head ${"lorem ipsum ".repeat(50e6 / 12)} tail`);
const large = await race(
  { copy: () => JSON.stringify(huge.message), ours: () => toEnvelope(huge) },
  { rounds: 3 },
);
figure("a 50 MB message, over JSON.stringify of it", large.ours / large.copy, {
  atMost: 1,
  note: `${large.ours.toFixed(0)} ms`,
});

async function gzippedKilobytes(exported) {
  const resolveDir = fileURLToPath(new URL(".", import.meta.url));
  const stdin = { contents: `export ${exported} from "@failform/error-envelope"`, resolveDir };
  const { outputFiles } = await build({ stdin, bundle: true, minify: true, format: "esm", write: false });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length / 1000;
}
figure("the root entry, minified and gzipped", await gzippedKilobytes("*"), { atMost: 12, unit: " kB" });
figure("only toEnvelope and Failure", await gzippedKilobytes("{ toEnvelope, Failure }"), { unit: " kB" });
