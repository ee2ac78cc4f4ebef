import type { Session } from "@failform/cli-kit";
import type { Envelope } from "@failform/error-envelope";
import { type ConnectOptions, why } from "@failform/kubernetes";
import { misuse, openCluster, parseTarget } from "./target.js";

const PENDING_SHOWN = 20;

export async function explain(
  first: string | undefined,
  second: string | undefined,
  flags: ConnectOptions & { allNamespaces?: boolean },
  session: Session,
): Promise<void> {
  const target = first === undefined ? undefined : parseTarget(first, second);
  if (target && flags.allNamespaces) throw misuse("a workload is in one namespace", "use -n in place of -A");
  const cluster = await openCluster(flags);
  const namespace = flags.allNamespaces ? undefined : cluster.namespace;
  const { error, causes, pending, notes } = await why(cluster, target ?? { namespace });

  // One by one, as a single envelope has room for only so many.
  const isOverview = error?.name === "ProblemsFound";
  if (isOverview && !session.json) {
    session.print(error.message);
    for (const cause of causes) {
      session.print("");
      session.show(cause, "stdout");
    }
  }
  const workload = target && `${target.kind.toLowerCase()}/${target.name}`;
  const scope = workload ?? (namespace === undefined ? "the cluster" : `namespace "${namespace}"`);
  const subject = [namespace, workload].filter(Boolean).join("/") || cluster.server;
  // The overview is for whoever runs this. Each cause is a report, so that it is grouped and routed as itself.
  const reports = causes.map((cause) => ({ error: cause, subject: subjectOf(cause) ?? subject }));
  await session.finish({
    error,
    subject,
    reports: isOverview ? reports : undefined,
    show: isOverview ? "nowhere" : causes.length > 0 ? "stdout" : "stderr",
    text:
      pending.length > 0
        ? `found no failure in ${scope}, but not all is up or done`
        : `found nothing wrong with ${scope}`,
    fields: { causes, pending, notes },
  });

  printPending(pending, session);
  for (const note of notes) session.log(`note: ${note}`);
}

function printPending(pending: string[], session: Session): void {
  if (pending.length > 0) session.print("\nStill in progress:");
  for (const line of pending.slice(0, PENDING_SHOWN)) session.print(`  ${line}`);
  if (pending.length > PENDING_SHOWN) session.print(`  and ${pending.length - PENDING_SHOWN} more`);
}

/** As a wait names it: `shop/deployment/web`. A cause that several share has what they have in common. */
function subjectOf({ details = {} }: Envelope): string | undefined {
  const { namespace, namespaces, workload, pod, pods } = details;
  if (namespaces) return undefined;
  return [namespace, workload ?? (pod && !pods && `pod/${pod}`)].filter(Boolean).join("/") || undefined;
}
