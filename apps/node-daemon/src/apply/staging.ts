import { isDeepStrictEqual } from "node:util";
import { failures } from "../failures/table.js";
import { bootedDeployment, deploymentNamedBy, hasStagedDeployment } from "../host/deployments.js";
import type { Host } from "../host/host.js";
import { bootedArguments, lastingArguments, splitArguments, subtract } from "../host/kernel-arguments.js";
import type { Staging } from "../state/state.js";
import { restaged } from "./plan-arguments.js";

const TIMEOUT_MS = 15 * 60_000;

/** Why this host's kernel arguments cannot be changed, if they cannot. */
export function cannotStage({ programs, tree }: Host): string | undefined {
  if (!programs) return "--root runs none of the host's programs";
  if (!tree.lstat("/run/ostree-booted")) return "the host was not booted by OSTree";
  if (programs.has("rpm-ostree")) return undefined;
  if (programs.has("bootc")) return "the host has bootc, and no rpm-ostree";
  return programs.has("ostree") ? undefined : "the host has neither rpm-ostree nor ostree";
}

/** Leaves staged the booted deployment with this change and no other; with null, nothing. */
export async function stage(host: Host, staging: Staging | null): Promise<void> {
  const { programs } = host;
  if (!programs) return;
  const run = (program: string, ...args: string[]): Promise<string> =>
    programs.run(program, args, TIMEOUT_MS);
  const isRpm = programs.has("rpm-ostree");
  if (hasStagedDeployment(host)) {
    // A staged deployment is always the first.
    await (isRpm ? run("rpm-ostree", "cleanup", "--pending") : run("ostree", "admin", "undeploy", "0"));
  }
  if (!staging) return;

  if (isRpm) {
    const now = lastingArguments(splitArguments(await run("rpm-ostree", "kargs")));
    const flags = kargsFlags(now, restaged(now, staging));
    if (flags.length === 0) return;
    await run("rpm-ostree", "kargs", ...flags);
  } else await run("ostree", "admin", "deploy", ...(await deployArguments(host, staging)));
  // Stopping this unit is what finalizes. A path unit starts it, but a quick reboot can outrun that.
  await run("systemctl", "start", "ostree-finalize-staged.service");
}

/** Waits for an ostree that outlived a killed apply, and removes what it left half made. */
export async function awaitOstree({ programs }: Host): Promise<void> {
  if (programs?.has("ostree")) await programs.run("ostree", ["admin", "cleanup"], TIMEOUT_MS);
}

/**
 * rpm-ostree first deletes, for each flag the first occurrence, and then appends. So it keeps the longest
 * start of the list that deleting can leave. `--delete-if-present` would not do: it comes after the appends.
 */
function kargsFlags(now: string[], wanted: string[]): string[] {
  for (let length = wanted.length; ; length--) {
    const kept = wanted.slice(0, length);
    const deleted = subtract(now, kept);
    if (!isDeepStrictEqual(subtract(now, deleted), kept)) continue;
    return [
      ...deleted.map((one) => `--delete=${one}`),
      ...wanted.slice(length).map((one) => `--append=${one}`),
    ];
  }
}

// The whole list is given, as `--karg-delete` fails on an argument that is absent.
async function deployArguments(host: Host, staging: Staging): Promise<string[]> {
  const { tree } = host;
  const booted = await bootedDeployment(host);
  if (!booted) throw failures.error("NoBootedDeployment", "`ostree admin status` shows no booted deployment");
  // The boot entry lacks what the boot loader adds, and what was typed at its prompt.
  const entry = tree
    .list("/boot/loader/entries")
    .map((name) => /^options (.*)/m.exec(tree.text(`/boot/loader/entries/${name}`) ?? "")?.[1] ?? "")
    .map(splitArguments)
    .find((options) => deploymentNamedBy(options, tree)?.path === booted.path);
  const list = restaged(lastingArguments(entry ?? bootedArguments(tree) ?? []), staging);
  return [
    "--stage",
    `--os=${booted.stateroot}`,
    `--origin-file=${booted.path}.origin`,
    "--karg-none",
    ...list.map((one) => `--karg-append=${one}`),
    // By checksum: its refspec may have moved on to a newer OS.
    booted.checksum,
  ];
}
