import { recognise } from "@failform/diagnose";
import { type Envelope, fingerprint, rootCause } from "@failform/error-envelope";
import { groupBy } from "@failform/runtime/group-by";
import { firstFew } from "@failform/runtime/words";
import { failureOf } from "../failures/from-node.js";
import { failures } from "../failures/table.js";
import { membersOf } from "../failures/to-status.js";
import { ANNOTATIONS, annotationOf, isReady, type KubeNode } from "../node.js";
import { haltedBy, type Slot } from "./slots.js";

const MAX_NAMED = 10;
const NO_DAEMON_HINT =
  "check that the daemon's pods or units are running, and that this is the cluster you mean";

interface NodeView {
  name: string;
  /** `Unknown` where no daemon has reported. */
  state: string;
  ready: boolean;
  reason: string | null;
  error: Envelope | null;
}

interface Fleet {
  nodes: NodeView[];
  /** The failing nodes by root cause, largest group first. */
  causes: { fingerprint: string; name: string; message: string; nodes: string[] }[];
  rollout: { paused: boolean; updating: string[]; halted: string[] };
}

export function fleetOf(all: KubeNode[], slots: Slot[], paused: boolean): Fleet {
  const nodes = all.map((node) => ({
    name: node.metadata?.name ?? "",
    state: annotationOf(node, ANNOTATIONS.state) ?? "Unknown",
    ready: isReady(node),
    reason: annotationOf(node, ANNOTATIONS.reason) ?? null,
    error: failureOf(node),
  }));
  const failing = nodes.flatMap(({ name, error }) =>
    error ? { name, error, key: fingerprint(recognise(error)) } : [],
  );
  const causes = [...groupBy(failing, ({ key }) => key)].map(([key, members]) => {
    const { name, message } = rootCause((members.at(-1) ?? members[0]).error);
    return { fingerprint: key, name, message, nodes: members.map((member) => member.name) };
  });
  const byName = new Map(all.map((node) => [node.metadata?.name, node]));
  const halted = slots.flatMap((slot) => haltedBy(slot, byName.get(slot.node)) ?? []);
  return {
    nodes,
    causes: causes.sort((a, b) => b.nodes.length - a.nodes.length),
    rollout: { paused, updating: slots.map(({ node }) => node), halted },
  };
}

/** The fleet's failure, worded as the operator's `NodeDegraded` condition. */
export function fleetFailure({ nodes, causes, rollout }: Fleet): Envelope | null {
  const failing = causes.flatMap((cause) => nodes.filter(({ name }) => cause.nodes.includes(name)));
  const errors = [
    ...failing.map((node) =>
      failures.envelope("NodeDegraded", reportOf(node), { cause: node.error, details: { node: node.name } }),
    ),
    ...rollout.halted.map((why) => failures.envelope("RolloutHalted", why)),
  ];
  if (isSilent(nodes))
    errors.push(
      failures.envelope("NoNodeReported", "no node's daemon has reported", { hint: NO_DAEMON_HINT }),
    );
  if (failing.length === 0) return errors[0] ?? null;
  return failures.envelope("FleetDegraded", headlineOf(failing.length), { errors });
}

export function describeFleet({ nodes, causes, rollout }: Fleet, namespace: string): string {
  const counts = [...groupBy(nodes, ({ state }) => state)].map(
    ([state, members]) => `${members.length} ${state}`,
  );
  const lines = [`Nodes: ${counts.join(", ") || "none"}`];
  const failing = nodes.filter(({ error }) => error);
  if (failing.length > 0) lines.push("", headlineOf(failing.length));
  for (const cause of causes) {
    const members = failing.filter(({ name }) => cause.nodes.includes(name));
    lines.push("", `${cause.name}: ${cause.message} (${members.length} of ${nodes.length})`);
    lines.push(...members.map((node) => `  ${reportOf(node)}`));
    lines.push(...new Set(members.flatMap(({ error }) => hintsOf(error).map((hint) => `  hint: ${hint}`))));
  }
  const notes = notesOn(nodes);
  if (isSilent(nodes)) notes.push(`  hint: ${NO_DAEMON_HINT}`);
  if (rollout.paused) notes.push("The rollout is paused.");
  notes.push(...rollout.halted.map((why) => `The rollout is halted: ${why}.`));
  if (rollout.halted.length > 0) {
    notes.push(
      `  hint: mend that node. To go on without it, delete its Lease (kubectl -n ${namespace} get leases). ` +
        "While it is cordoned or not Ready it still uses up a slot, so also delete the Node or raise --max-unavailable",
    );
  } else if (rollout.updating.length > 0) notes.push(`Holding a slot: ${rollout.updating.join(", ")}`);
  return [...lines, ...(notes.length > 0 ? ["", ...notes] : [])].join("\n");
}

/** Some nodes may be meant to have no daemon, but with none at all nothing has been checked. */
function isSilent(nodes: NodeView[]): boolean {
  return nodes.every(({ state }) => state === "Unknown");
}

/** One line for all the nodes that say the same, as in a rollout most of them only wait. */
function notesOn(nodes: NodeView[]): string[] {
  const notes: { name: string; note: string }[] = [];
  for (const { name, state, ready, reason } of nodes) {
    if (state === "Working") notes.push({ name, note: `working: ${reason ?? "no reason is given"}` });
    if (state === "Unknown") notes.push({ name, note: "unknown: no daemon has reported" });
    else if (!ready) notes.push({ name, note: "not Ready, so the report may be out of date" });
  }
  return [...groupBy(notes, ({ note }) => note)].map(([note, members]) => {
    const names = members.map(({ name }) => name);
    const who = firstFew(names, MAX_NAMED);
    return names.length > 1 ? `Nodes ${who} are ${note}` : `Node ${who} is ${note}`;
  });
}

function headlineOf(count: number): string {
  return `${count === 1 ? "1 node is" : `${count} nodes are`} reporting degraded status on sync`;
}

function reportOf({ name, reason }: NodeView): string {
  return `Node ${name} is reporting: ${JSON.stringify(reason ?? "")}`;
}

function hintsOf(error: Envelope | null): string[] {
  if (!error) return [];
  const [first] = membersOf(error);
  return [first?.possibleCause?.hint ?? rootCause(error).hint ?? first?.hint, error.hint].filter(
    (hint) => hint !== undefined,
  );
}
