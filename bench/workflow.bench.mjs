// The workflow runner beside aws-local-stepfunctions, and its memory over a long loop.
import { deepStrictEqual } from "node:assert";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { runWorkflow } from "@failform/workflow-runner";
import { StateMachine } from "aws-local-stepfunctions";
import { figure, race } from "./measure.mjs";

const LOOP_STATES = 10_000;
const MAP_ITEMS = 5000;

/** @param {number} states */
const loop = (states) => ({
  StartAt: "Count",
  States: {
    Count: { Type: "Pass", Parameters: { "n.$": "States.MathAdd($.n, 1)" }, Next: "More" },
    More: {
      Type: "Choice",
      Choices: [{ Variable: "$.n", NumericLessThan: states / 2, Next: "Count" }],
      Default: "Done",
    },
    Done: { Type: "Succeed" },
  },
});

const map = {
  StartAt: "Each",
  States: {
    Each: {
      Type: "Map",
      ItemsPath: "$.items",
      ItemProcessor: {
        StartAt: "Shape",
        States: { Shape: { Type: "Pass", Parameters: { "next.$": "States.MathAdd($.id, 1)" }, End: true } },
      },
      End: true,
    },
  },
};

await compare("Pass and Choice loop", loop(LOOP_STATES), { n: 0 }, LOOP_STATES, "states");
await compare(
  "Map of 5,000 items",
  map,
  { items: Array.from({ length: MAP_ITEMS }, (_, id) => ({ id })) },
  MAP_ITEMS,
  "items",
);
await measureMemory();

/** Each side loads the definition in every round, and both must give the same output. */
async function compare(what, definition, input, count, unit) {
  const ours = async () => (await runWorkflow(definition, { input })).output;
  const peer = () => new StateMachine(definition).run(input).result;
  deepStrictEqual(await ours(), await peer());
  const times = await race({ ours, peer }, { rounds: 5, warmUp: 2 });
  const rate = (milliseconds) => Math.round((count / milliseconds) * 1000).toLocaleString("en");
  figure(`${what}, rate beside aws-local-stepfunctions`, times.peer / times.ours, {
    atLeast: 20,
    note: `${rate(times.ours)} and ${rate(times.peer)} ${unit} a second`,
  });
}

async function measureMemory() {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const heap = new Map();
  let entered = 0;
  const onEvent = ({ type }) => {
    if (type !== "StateEntered" || (++entered !== 10_000 && entered !== 1_000_000)) return;
    collect();
    heap.set(entered, process.memoryUsage().heapUsed);
  };
  await runWorkflow(loop(1_000_000), { input: { n: 0 }, onEvent });
  figure(
    "Live heap at transition 1,000,000, beside transition 10,000",
    heap.get(1_000_000) / heap.get(10_000),
    { atMost: 1.05 },
  );
}
