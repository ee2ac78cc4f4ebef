import { onTestFinished, vi } from "vitest";
import { runWorkflow } from "../src/index.js";

/** A machine that starts at its first state. */
export function machine(States, fields = {}) {
  return { StartAt: Object.keys(States)[0], States, ...fields };
}

/** A machine of one state that ends it. */
export function only(state, fields = {}, name = "Only") {
  return machine({ [name]: { ...state, End: true } }, fields);
}

export function task(Resource, fields = {}) {
  return { Type: "Task", Resource, ...fields };
}

/** The output, which fails the test with the reason if there is none. */
export async function outputOf(definition, input = {}, options = {}) {
  const { output, error } = await runWorkflow(definition, { input, ...options });
  if (error) throw new Error(JSON.stringify(error));
  return output;
}

export async function errorOf(definition, input = {}, options = {}) {
  const { output, error } = await runWorkflow(definition, { input, ...options });
  if (!error) throw new Error(`it succeeded with ${JSON.stringify(output)}`);
  return error;
}

/** `test://` resources: `fail` throws its input, `echo` returns it, and `hang` waits to be stopped. */
export const resources = {
  "test://echo": ({ input }) => input,
  "test://fail": ({ input }) => Promise.reject(input),
  "test://hang": ({ signal }) => new Promise((resolve) => signal.addEventListener("abort", resolve)),
};

export function failing(name, fields = {}) {
  return task("test://fail", { Parameters: { Error: name, Cause: `${name} happened` }, ...fields });
}

/** Runs on a clock that jumps to each timer, and gives the seconds that passed. */
export async function runQuickly(definition, options = {}) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"], now: 0 });
  onTestFinished(() => vi.useRealTimers());
  const events = [];
  let result = null;
  runWorkflow(definition, { resources, onEvent: (event) => events.push(event), ...options }).then(
    (settled) => {
      result = settled;
    },
  );
  for (await new Promise(setImmediate); !result; await new Promise(setImmediate))
    vi.advanceTimersToNextTimer();
  const delays = events
    .filter(({ type }) => type === "StateRetrying")
    .map(({ delaySeconds }) => delaySeconds);
  return { ...result, delays, seconds: Date.now() / 1000, timers: vi.getTimerCount() };
}
