import { isDeepStrictEqual } from "node:util";
import type { Envelope } from "@failform/error-envelope";
import { checkImage } from "../check/operating-system.js";
import type { Config } from "../config/merge.js";
import { failures } from "../failures/table.js";
import { hasStagedDeployment } from "../host/deployments.js";
import type { Host } from "../host/host.js";
import { bootedArguments, hasArgument } from "../host/kernel-arguments.js";
import { labelIn } from "../host/selinux.js";
import { kernelTypeOf, missingExtensions } from "../host/software.js";
import type { Staging, State } from "../state/state.js";
import type { Change } from "./changes.js";
import { type OwnedArguments, planArguments } from "./plan-arguments.js";
import { type FilePlan, planFiles } from "./plan-files.js";
import { cannotStage } from "./staging.js";

export interface Plan extends FilePlan, OwnedArguments {
  /** What we have staged in this boot, and what should be staged. */
  staging: { from: Staging | null; to: Staging | null };
}

/** Compares the config with the host itself, not with the last config. Refuses all that it cannot do. */
export async function planUpdate(host: Host, config: Config, state: State): Promise<Plan> {
  const reasons = new Set(config.unsupported.map((field) => `${field} cannot be applied to a running host`));
  const refuse = (why: string): void => void reasons.add(why);
  if (config.fips && host.tree.text("/proc/sys/crypto/fips_enabled")?.trim() !== "1")
    refuse("fips can only be turned on when the host is installed");
  const kernelType = config.kernelType && kernelTypeOf(host.tree);
  if (kernelType !== config.kernelType) {
    const found = kernelType ?? "unknown";
    refuse(`kernelType ${config.kernelType} cannot be installed, and the host's is ${found}`);
  }
  for (const [extension, packages] of await missingExtensions(host, config.extensions ?? [])) {
    refuse(`extensions cannot be installed, and for "${extension}" the host lacks ${packages.join(", ")}`);
  }
  const files = planFiles(host.tree, config, state, refuse);
  const kernel = planKernelArguments(host, config, state, refuse);
  const rebase = await checkImage(host, config.image);
  const errors: Envelope[] = [
    ...rebase.map((mismatch) => ({ hint: "rebase it with rpm-ostree or bootc, and reboot", ...mismatch })),
    ...[...reasons].map((reason) => failures.envelope("Unsupported", reason)),
  ];
  if (errors.length === 0) return { ...files, ...kernel };
  const message = `can't reconcile the host with ${config.name}, so nothing was changed`;
  throw failures.error("Unreconcilable", message, { errors });
}

export function restages({ staging }: Plan): boolean {
  return !isDeepStrictEqual(staging.from, staging.to);
}

/** Whether workloads could notice it. */
export function isDisruptive(plan: Plan): boolean {
  return plan.staging.to !== null || plan.changes.some(({ purpose }) => purpose === "config");
}

/** One line for each change to the host, with no contents. */
export function describePlan(plan: Plan): string[] {
  const kernel = describeStaging(plan.staging.to);
  return [
    ...plan.changes.filter(({ purpose }) => purpose !== "backup").map(describeChange),
    ...(restages(plan) ? [kernel ? `stage kernel arguments ${kernel}` : "drop the staged deployment"] : []),
  ];
}

export function describeSkipped(unit: string): string {
  return `skipped unit "${unit}": it has no contents, and the host lacks it`;
}

function describeStaging(staging: Staging | null): string {
  const { add = [], remove = [], restore = [] } = staging ?? {};
  const restored = restore.map(({ argument }) => argument);
  return [
    ...add.map((one) => `+${one}`),
    ...remove.filter((one) => !hasArgument(restored, one)).map((one) => `-${one}`),
    ...restored.map((one) => `=${one}`),
  ].join(" ");
}

export function describeChange({ path, from, to, purpose }: Change): string {
  if (!to) return `remove ${path}`;
  if (purpose === "label") return `label ${path} as ${labelIn(to.xattrs) ?? "it was"}`;
  if (to.type === "link") return `link ${path} to ${to.target}`;
  if (to.type === "directory") return `create ${path}/`;
  return `${from ? "replace" : "create"} ${path} (mode 0${to.mode.toString(8)})`;
}

function planKernelArguments(
  host: Host,
  { kernelArguments: wanted }: Config,
  state: State,
  refuse: (why: string) => void,
): OwnedArguments & Pick<Plan, "staging"> {
  const { staging: to, ...owned } = planArguments(bootedArguments(host.tree) ?? [], wanted, state);
  const isStaged = hasStagedDeployment(host);
  const from = (isStaged && state.update?.bootId === host.bootId && state.update.staged) || null;

  const foreign = isStaged && !from ? "another update is staged; reboot into it, or remove it" : undefined;
  const obstacle = to || from ? (cannotStage(host) ?? foreign) : undefined;
  const changed = [...(to?.add ?? []), ...(to?.remove ?? [])].join(" ");
  if (obstacle) refuse(`cannot change the kernel arguments [${changed}]: ${obstacle}`);
  return { staging: { from, to }, ...owned };
}
