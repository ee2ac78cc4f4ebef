import { InvalidArgumentError, Option } from "@commander-js/extra-typings";
import { type Program, parseCount, parseDuration, type Session } from "@failform/cli-kit";

export function registerKube(program: Program, session: Session): void {
  const kube = program.command("kube").description("wait on Kubernetes, or ask what is wrong there");
  const namespace = new Option("-n, --namespace <name>", "the namespace (default: the context's)");
  const context = new Option("--context <name>", "the kubeconfig context to use");
  const kubeconfig = new Option(
    "--kubeconfig <file>",
    "the kubeconfig (default: $KUBECONFIG, ~/.kube/config)",
  );

  kube
    .command("wait")
    .description("wait for a pod, Job or rollout, and say why as soon as it cannot succeed")
    .argument("<kind/name>", "a Pod, Job, Deployment, StatefulSet or DaemonSet, such as deploy/web")
    .argument("[name]", "the name, when it is given apart from the kind")
    .addOption(namespace)
    .addOption(context)
    .addOption(kubeconfig)
    .option("-c, --container <name>", "the container that does a pod's task (default: the first)")
    .option("--timeout <time>", "give up after this long (default: 10m)", parseTimeout)
    .option("--grace <time>", "how long a problem that may clear is given (default: 60s)", parseDuration)
    .option("--settle <time>", "how long new pods have to stay up (default: 3s)", parseDuration)
    .option("--max-restarts <count>", "restarts that a crashing container is given (default: 2)", parseCount)
    .action(async (workload, name, flags) =>
      (await import("./wait.js")).wait(workload, name, flags, session),
    );

  kube
    .command("why")
    .description("explain what is wrong right now with a workload, a namespace or the cluster")
    .argument("[kind/name]", "one workload (default: everything in the namespace)")
    .argument("[name]", "the name, when it is given apart from the kind")
    .addOption(namespace)
    .addOption(new Option("-A, --all-namespaces", "the whole cluster").conflicts("namespace"))
    .addOption(context)
    .addOption(kubeconfig)
    .action(async (workload, name, flags) =>
      (await import("./why.js")).explain(workload, name, flags, session),
    );
}

// To kubectl, 0 means for ever. Taken as "at once" it would fail a pipeline for no reason that it shows.
function parseTimeout(text: string): number {
  const ms = parseDuration(text);
  if (ms === 0) throw new InvalidArgumentError("Every wait has an end: give a long time, such as 24h.");
  return ms;
}
