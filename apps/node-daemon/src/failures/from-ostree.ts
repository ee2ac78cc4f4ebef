import { knownCause } from "@failform/diagnose";
import type { Envelope } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { about, type Entry, type Journal, SYSTEMD } from "../journal/journal.js";
import { failures } from "./table.js";

export const BOOT_COMPLETE = "ostree-boot-complete.service";
const OSTREE = "ostree-finalize-staged.service";
const UNITS = [OSTREE, "bootc-finalize-staged.service"];
const FINALIZING = "e8646cd63dff4625b77909a8e7a40994";
const BOOTLOADER_UPDATED = "dd440e3e549083b63d0efc7dc15255f1";
const EXCERPT_LINES = 10;

const NAMES = {
  failed: "FinalizationFailed",
  "timed-out": "FinalizationTimedOut",
  interrupted: "FinalizationInterrupted",
  "not-started": "FinalizationNotStarted",
  locked: "FinalizationLocked",
} as const;

/** What became of the deployment that was staged in the previous boot. `none`: there was none. */
export interface Finalization {
  outcome: "succeeded" | "none" | "unknown" | keyof typeof NAMES;
  failure?: Envelope;
}

interface HostFacts {
  isBooted: boolean;
  /** The boot in which we staged a deployment ourselves, if we did. */
  stagedIn?: string | null;
  text(path: string): string | undefined;
}

export async function readFinalization(journal: Journal, host: HostFacts): Promise<Finalization> {
  const matches = [
    // The targets show that the journal covers the boot, even if nothing was staged in it.
    about([...UNITS, "sysinit.target", "shutdown.target"]),
    { _UID: ["0"], _SYSTEMD_UNIT: [...UNITS, BOOT_COMPLETE] },
    // journald may not learn the unit of a process that exits at once.
    { _UID: ["0"], MESSAGE_ID: [FINALIZING, BOOTLOADER_UPDATED] },
  ];
  let current = await journal.select("current", matches);
  let previous = await journal.select("previous", matches);
  // A disk that is not booted has no current boot, and its last one may have ended in a finalization.
  if (!host.isBooted && current.some(isStart)) [previous, current] = [current, []];

  const found = fromJournal(previous, host.stagedIn);
  // The journal says more than the stamp, and a stamp beside a success is an older one.
  if (found.outcome === "failed" || found.outcome === "succeeded") return found;
  const stamp = stampOf(host, current);
  return stamp ? failed(`error: ${stamp.message}`, [], stamp.source) : found;
}

function fromJournal(entries: Entry[], stagedIn?: string | null): Finalization {
  if (entries.length === 0) return { outcome: "unknown" };
  const all = entries.filter(
    (entry) => entry._SYSTEMD_UNIT !== BOOT_COMPLETE && !entry.UNIT?.endsWith(".target"),
  );
  // Staging starts the unit, and stopping it finalizes. Only its last run counts.
  const armed = all.findLastIndex((entry) => entry.MESSAGE_ID === SYSTEMD.started);
  const run = all.slice(Math.max(armed, 0));
  const has = (id: string): boolean => run.some((entry) => entry.MESSAGE_ID === id);
  const unit = run.find((entry) => entry.UNIT)?.UNIT ?? OSTREE;
  // ostree logs most lines twice: to the journal, and to its output.
  const lines = run
    .map((entry) => sanitize(entry.MESSAGE ?? ""))
    .filter((line, at, list) => line !== list[at - 1]);
  const result = run.findLast((entry) => entry.UNIT_RESULT)?.UNIT_RESULT;
  const facts = { details: { unit, result }, excerpt: lines.slice(-EXCERPT_LINES).join("\n") };
  const ended = (outcome: keyof typeof NAMES, message: string, hint: string): Finalization => ({
    outcome,
    failure: failures.envelope(NAMES[outcome], message, { hint, ...facts }),
  });
  const look = `see \`journalctl -b -1 -u ${unit}\``;

  const errorAt = lines.findIndex((line) => line.startsWith("error:"));
  if (errorAt >= 0) return failed(lines[errorAt] ?? "", lines.slice(0, errorAt + 1), unit);
  if (result === "timeout") {
    const hint = "look for slow storage or a large /etc, or raise the unit's TimeoutStopSec";
    return ended("timed-out", `${unit} timed out before the staged deployment was finalized`, hint);
  }
  if (result === "exit-code")
    return ended("failed", `${unit} exited with an error that it did not log`, look);
  const lock = lines.find((line) => line.startsWith("Not finalizing;"));
  if (lock) {
    const hint = "the deployment was locked on purpose: unlock it before the reboot, or stage it again";
    return ended("locked", lock, hint);
  }
  const pid = run.findLast((entry) => entry.MESSAGE_ID === FINALIZING)?._PID;
  const updated = run.some((entry) => pid && entry._PID === pid && entry.MESSAGE_ID === BOOTLOADER_UPDATED);
  if (updated) return { outcome: "succeeded" };
  if (has(SYSTEMD.succeeded)) return { outcome: pid || unit !== OSTREE ? "succeeded" : "none" };
  if (result || run.some(isStart)) {
    const message = result
      ? `${unit} was ended before it finished, with result '${result}'`
      : `${unit} began, but the journal ends before it finished`;
    const hint = result ? look : "the host probably lost power or was reset while it shut down";
    return ended("interrupted", message, hint);
  }
  if (armed < 0 && entries[0]?._BOOT_ID !== stagedIn) return { outcome: "none" };
  const hint =
    "it runs only in a clean shutdown: look for a crash, a power loss, a forced reboot or a masked unit";
  return ended("not-started", `a deployment was staged, but ${unit} never began to finalize it`, hint);
}

function isStart({ MESSAGE_ID, UNIT = "" }: Entry): boolean {
  return MESSAGE_ID === FINALIZING || (MESSAGE_ID === SYSTEMD.stopping && UNITS.includes(UNIT));
}

/** A failure leaves a stamp in /boot. The next boot deletes it, and logs what it said. */
function stampOf(host: HostFacts, current: Entry[]): { message: string; source: string } | undefined {
  const [logged] = current.flatMap(
    ({ MESSAGE }) => /failed on previous boot: (.+)/s.exec(MESSAGE ?? "")?.[1] ?? [],
  );
  if (logged) return { message: logged, source: BOOT_COMPLETE };
  const source = "/boot/ostree/finalize-failure.stamp";
  // On some hosts only root may look into /boot.
  const message = ignoringErrors(() => host.text(source))?.trim();
  return message ? { message, source } : undefined;
}

function failed(message: string, lines: string[], source: string): Finalization {
  const { code, hint } = knownCause(message) ?? {};
  const excerpt = lines.slice(-EXCERPT_LINES).join("\n");
  const fields = { code, hint, excerpt, details: { source } };
  return { outcome: "failed", failure: failures.envelope("FinalizationFailed", message, fields) };
}
