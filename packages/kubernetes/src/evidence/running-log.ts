import type { Envelope } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import { evidenceInLog } from "@failform/kube-rules/diagnosis/exit-cause";
import type { Cluster } from "../api/cluster.js";
import { reader } from "../failures/reader.js";
import { failures } from "../failures/table.js";
import { LOG_READ } from "./logs.js";
import { noteOn, withNotes } from "./notes.js";

/** Adds to a probe's failure what the container logs. It has not ended over that, so it is only a possible cause. */
export async function withRunningLog(
  cluster: Cluster,
  failure: Envelope,
  { signal, secrets }: { signal?: AbortSignal; secrets?: string[] },
): Promise<Envelope> {
  const { namespace, pod, container, exitCode } = failure.details ?? {};
  if (!failures.is(failure, "ProbeFailed") || !pod || exitCode !== undefined) return failure;
  try {
    const name = { namespace: String(namespace), name: String(pod) };
    const log = await cluster.logs(name, { ...LOG_READ, container: String(container), signal });
    const { cause, excerpt } = evidenceInLog(sanitize(log, secrets), reader);
    return cause ? { ...failure, possibleCause: cause } : { ...failure, excerpt };
  } catch (error) {
    signal?.throwIfAborted();
    return withNotes(failure, [noteOn("logs", error)]);
  }
}
