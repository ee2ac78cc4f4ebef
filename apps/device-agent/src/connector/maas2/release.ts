import type { Envelope } from "@failform/error-envelope";
import { attempts } from "../../attempts.js";
import { failures } from "../../failures/table.js";
import { hasFailed, type Maas, type Machine, reasonOf } from "./client.js";

const RELEASE_SECONDS = 300;
const REMEDY_SECONDS = 30;
/** Each is a list of actions on the machine, tried in turn while it will not become Ready. */
const REMEDIES = [["mark-broken", "mark-fixed"], ["power-off"]];

/** Brings the machine to Ready, or gives the device up. */
export async function release(maas: Maas): Promise<void> {
  const { node, context } = maas;
  context.log(`releasing ${node}`);
  const { refusal } = await maas.ask(["machine", "release", node]);
  const stuck = await awaitReady(maas, RELEASE_SECONDS, hasFailed);
  if (!stuck) return;
  const suppressed: Envelope[] = [];
  for (const actions of REMEDIES) {
    context.log(`${node} is not Ready: trying ${actions.join(", ")}`);
    for (const action of actions) {
      const answer = await maas.ask(["machine", action, node]);
      if (answer.refusal) suppressed.push(answer.refusal);
    }
    if (!(await awaitReady(maas, REMEDY_SECONDS))) return;
  }
  throw failures.error("RecoveryError", `Device recovery failed: ${node} stayed in "${stuck.status_name}"`, {
    cause: refusal ?? reasonOf(stuck),
    suppressed,
    hint: "check the machine's power settings and its events in MAAS",
  });
}

/** Gives the machine if it did not become Ready. */
async function awaitReady(
  maas: Maas,
  seconds: number,
  isFinal?: (machine: Machine) => boolean,
): Promise<Machine | undefined> {
  let machine: Machine | undefined;
  for await (const _ of attempts(maas.context, seconds)) {
    machine = await maas.machine();
    if (machine.status_name === "Ready") return undefined;
    if (isFinal?.(machine)) break;
  }
  return machine;
}
