import type { Container, ContainerStatus, Terminated } from "@failform/kube-rules/objects";
import type { Field } from "./fields.js";

export interface Described {
  spec: Container;
  status: ContainerStatus;
  isInit: boolean;
  /** Its lines were pasted down to the last, so a limit would have been among them. */
  isWhole: boolean;
}

type State = NonNullable<ContainerStatus["state"]>;

const MAX_CONTAINERS = 50;
const HEADINGS = /^(?:Init |Ephemeral )?Containers$/;
const BELOW_NAME = /^(?:Container ID|Image|State|\.\.\.)$/;
const STATE_KEYS = /^(?:Reason|Message|Exit Code|Signal|Started|Finished)$/;
const PROBES = { Liveness: "livenessProbe", Readiness: "readinessProbe", Startup: "startupProbe" } as const;
const USUAL_CODES: Record<string, number> = {
  Completed: 0,
  OOMKilled: 137,
  StartError: 128,
  ContainerCannotRun: 128,
};

/** The containers that have a state. Their keys say where each starts, so indentation is not needed. */
export function containersIn(fields: Field[]): Described[] {
  const groups: { name: string; heading?: string; fields: Field[] }[] = [{ name: "", fields: [] }];
  let heading: string | undefined;
  for (const [at, field] of fields.entries()) {
    const { key, value } = field;
    if (HEADINGS.test(key)) {
      // What came before `Containers:` with no heading was the end of the init containers.
      for (const group of heading ? [] : groups) group.heading = "Init Containers";
      heading = key;
    }
    const next = fields[at + 1];
    const isName = /^[a-z\d-]+$/.test(key) && !value && BELOW_NAME.test(next?.key || (next?.value ?? ""));
    const isNext = key === "State" && groups.at(-1)?.fields.some((each) => each.key === "State");
    if (isName || isNext) groups.push({ name: isName ? key : "", heading, fields: [] });
    groups.at(-1)?.fields.push(field);
  }
  return groups
    .slice(0, MAX_CONTAINERS)
    .filter((group) => group.heading !== "Ephemeral Containers")
    .flatMap((group) => containerOf(group.name, group.fields, group.heading === "Init Containers") ?? []);
}

function containerOf(name: string, fields: Field[], isInit: boolean): Described | undefined {
  const indexOf = (wanted: string): number => fields.findIndex(({ key }) => key === wanted);
  const textOf = (key: string): string | undefined => fields[indexOf(key)]?.value;
  const [state, lastState] = [stateAt(fields, indexOf("State")), stateAt(fields, indexOf("Last State"))];
  if (!state && !lastState) return undefined;
  const image = textOf("Image") ?? "";
  const limits = indexOf("Limits") < 0 ? [] : fields.slice(indexOf("Limits") + 1);
  const memory = limits.find(({ key }) => key === "memory" || /^[A-Z]/.test(key));
  const spec: Container = {
    name,
    image,
    resources: { limits: memory?.key === "memory" ? { memory: memory.value } : {} },
  };
  for (const [key, probe] of Object.entries(PROBES)) if (textOf(key)) spec[probe] = {};
  const ready = textOf("Ready");
  const restartCount = Number(textOf("Restart Count")) || 0;
  const rest = fields.slice(
    indexOf("Restart Count"),
    Math.max(0, indexOf("Environment"), indexOf("Environment Variables from")),
  );
  return {
    spec,
    status: {
      name,
      image,
      imageID: "",
      state,
      lastState,
      restartCount,
      ready: ready ? ready === "True" : Boolean(state?.running),
    },
    isInit,
    isWhole: rest.length > 0 && !rest.some(({ value }) => value === "..."),
  };
}

function stateAt(fields: Field[], index: number): State | undefined {
  const said: Record<string, string> = {};
  for (const { key, value } of index < 0 ? [] : fields.slice(index + 1, index + 8)) {
    if (!STATE_KEYS.test(key) && value !== "...") break;
    said[key] ??= value;
  }
  const { Reason: reason, Message: message } = said;
  const [startedAt, finishedAt] = [timeIn(said.Started), timeIn(said.Finished)];
  const word = fields[index]?.value;
  if (word === "Waiting") return { waiting: { reason, message } };
  if (word === "Running") return { running: { startedAt } };
  const exitCode = said["Exit Code"] ? Number(said["Exit Code"]) : USUAL_CODES[reason ?? ""];
  if (word !== "Terminated") return undefined;
  if (exitCode === undefined || Number.isNaN(exitCode)) return {};
  const terminated: Terminated = { exitCode, reason, message, startedAt, finishedAt };
  return { terminated };
}

/** Only with its zone, so that it is the same time on every machine. */
export function timeIn(text = ""): string | undefined {
  const time = /^\w{3}, \d\d \w{3} [12]\d{3} [\d:]{8} [+-]\d{4}$/.test(text) ? Date.parse(text) : 0;
  return time > 0 ? new Date(time).toISOString() : undefined;
}
