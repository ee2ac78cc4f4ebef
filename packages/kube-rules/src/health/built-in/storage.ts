import type { Reader } from "../../reader.js";
import { at, conditionAt, statementIn, textAt } from "../fields.js";
import { type Health, pending, progressIn, ready, reported } from "../verdict.js";

const CHANGE_ERRORS = ["ControllerResizeError", "NodeResizeError", "ModifyVolumeError"];
// FileSystemResizePending is left out: it lasts until a pod mounts the claim.
const CHANGES = ["Resizing", "ModifyingVolume"];

export function claim(object: object, reader: Reader): Health {
  const phase = textAt(object, "status", "phase");
  if (phase === "Lost")
    return reported(reader, { reason: "ClaimLost", message: "the claim has lost its volume" }, "", true);
  if (phase !== "Bound") return pending("is not bound yet");
  const [error] = CHANGE_ERRORS.flatMap((type) => conditionAt(object, type) ?? []);
  if (error)
    return reported(reader, { ...error, reason: error.reason || error.type }, "the volume was not changed");
  const [change] = CHANGES.flatMap((type) => conditionAt(object, type) ?? []);
  return change ? pending(progressIn(change, "its volume is being changed")) : ready("is bound");
}

export function volume(object: object, reader: Reader): Health {
  const phase = textAt(object, "status", "phase");
  if (phase === "Failed")
    return reported(reader, statementIn(at(object, "status")), "the volume was not reclaimed");
  if (phase === "Released") return pending("is released, and has not been reclaimed");
  return phase === "Available" || phase === "Bound"
    ? ready(`is ${phase.toLowerCase()}`)
    : pending("is not available yet");
}
