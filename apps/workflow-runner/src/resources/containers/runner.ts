// What every container runner has in common.
import { randomBytes } from "node:crypto";
import type { Json } from "../../data/json.js";
import type { Task } from "../../engine/task.js";

export interface ContainerRunner {
  run(image: string, task: Task): Promise<Json | undefined>;
  close?(): void;
}

/** How long a container that is told to stop has, before it is killed. */
export const STOP_SECONDS = 2;

/** Floe's names: `floe-<image>` for a pod's container, and with a random ending for the pod or container. */
export function namesFor(image: string): { base: string; unique: string } {
  const [last = ""] = image.replace(/@.*/, "").split("/").slice(-1);
  const word = last
    .replace(/:.*/, "")
    .toLowerCase()
    .replace(/[^a-z\d-]/g, "-");
  const base = `floe-${word.slice(0, 49)}`.replace(/-+$/, "");
  return { base, unique: `${base}-${randomBytes(4).toString("hex")}` };
}

/** On everything that a Task makes, so that what `kill -9` leaves behind can be found. */
export function labelsFor({ executionId }: Task): Record<string, string> {
  // A caller may seed any id, and Kubernetes is strict about a label's value.
  const id = executionId
    .replace(/[^\w.-]/g, "-")
    .slice(0, 63)
    .replace(/^[._-]+|[._-]+$/g, "");
  return { execution_id: id, "app.kubernetes.io/managed-by": "failform-workflow-runner" };
}
