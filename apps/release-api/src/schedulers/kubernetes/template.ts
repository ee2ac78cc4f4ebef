import { shorten } from "@failform/error-envelope/text";
import type { Process, Workload } from "../../model/workload.js";
import { LONGEST_WAIT_MS } from "../scheduler.js";
import { SHELL, shellArguments } from "../shell.js";
import { headOf, labelsOf, type Manifest } from "./objects.js";
import { envOf, needsLogin, PULL_SECRET } from "./secrets.js";

export function deploymentName({ app }: Workload, type: string): string {
  return `${app.id}-${type}`;
}

export function deploymentOf(workload: Workload, process: Process, nodes: number): Manifest {
  const { app, version, summary } = workload;
  const { type, replicas } = process;
  const head = headOf(app, "Deployment", deploymentName(workload, type), { type });
  return {
    ...head,
    metadata: { ...head.metadata, annotations: { "kubernetes.io/change-cause": shorten(summary, 1000) } },
    spec: {
      replicas,
      revisionHistoryLimit: 2,
      // Ours is the deadline that counts.
      progressDeadlineSeconds: LONGEST_WAIT_MS / 1000 + 60,
      selector: { matchLabels: labelsOf(app, { type }) },
      strategy: {
        type: "RollingUpdate",
        rollingUpdate: { maxUnavailable: 0, maxSurge: surgeOf(workload, process, nodes) },
      },
      template: {
        metadata: { labels: labelsOf(app, { type, version: `v${version}` }) },
        spec: podSpecOf(workload, process),
      },
    },
  };
}

/** Deis's deadline: so long for each batch of pods. */
export function deadlineOf(workload: Workload, process: Process, nodes: number): number {
  const batches = Math.max(1, Math.ceil(process.replicas / surgeOf(workload, process, nodes)));
  const delays = Object.values(process.probes).map(({ initialDelaySeconds = 0 }) => initialDelaySeconds);
  const seconds = Number(workload.sections.values.DEIS_DEPLOY_TIMEOUT ?? 120) + Math.max(0, ...delays);
  return batches * seconds * 1000;
}

export function podSpecOf(workload: Workload, process: Process): object {
  const { command, postStart, preStop } = process;
  const container = {
    name: deploymentName(workload, process.type).slice(0, 63).replace(/-$/, ""),
    image: workload.image,
    // Kubernetes would expand $(NAME) and halve $$ before the shell saw them.
    command: command && inShell(command).map((word) => word.replaceAll("$", () => "$$")),
    env: [...envOf(workload), { name: "FAILFORM_ERROR_FILE", value: "/dev/termination-log" }],
    resources: resourcesOf(process),
    ...process.probes,
    lifecycle: (postStart || preStop) && { postStart: hookOf(postStart), preStop: hookOf(preStop) },
  };
  return {
    containers: [container],
    nodeSelector: workload.sections.tags,
    imagePullSecrets: needsLogin(workload) ? [{ name: PULL_SECRET }] : undefined,
    terminationGracePeriodSeconds: process.graceSeconds,
  };
}

function surgeOf({ sections }: Workload, { replicas }: Process, nodes: number): number {
  return Math.max(1, Math.min(Number(sections.values.DEIS_DEPLOY_BATCHES ?? nodes), replicas));
}

function resourcesOf({ memory, cpu }: Process): object {
  const requests: Record<string, string> = {};
  const limits: Record<string, string> = {};
  // Deis's M is Kubernetes's Mi.
  const bytes = memory
    ?.toUpperCase()
    .replace(/([KMG])B?/g, "$1i")
    .replaceAll("B", "");
  for (const [name, pair] of Object.entries({ memory: bytes, cpu: cpu?.toLowerCase() })) {
    const [limit, request] = pair?.split("/").reverse() ?? [];
    if (request) requests[name] = request;
    // Zero means none.
    if (limit && Number.parseFloat(limit) > 0) limits[name] = limit;
  }
  return { requests, limits };
}

function hookOf(command: string | undefined): object | undefined {
  return command === undefined ? undefined : { exec: { command: inShell(command) } };
}

function inShell(command: string): string[] {
  return [SHELL, ...shellArguments(command)];
}
