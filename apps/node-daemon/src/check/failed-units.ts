import { explain } from "@failform/diagnose";
import type { Envelope } from "@failform/error-envelope";
import { type Host, systemdOf } from "../host/host.js";
import { about, type Journal, SYSTEMD } from "../journal/journal.js";
import { finding } from "./finding.js";

// Each costs a journal query, and more would not fit an envelope.
const MAX_EXPLAINED = 10;

/** Asks systemd or, under `--root`, works it out from the current boot's journal. */
export async function failedUnits(host: Host, journal: Journal): Promise<string[]> {
  const systemd = systemdOf(host);
  if (systemd) {
    const table = await systemd.run("systemctl", [
      "list-units",
      "--failed",
      "--plain",
      "--no-legend",
      "--full",
    ]);
    return table.match(/^\S+/gm) ?? [];
  }
  const changes = [SYSTEMD.starting, SYSTEMD.started, SYSTEMD.succeeded, SYSTEMD.failed];
  const entries = await journal.select("current", [{ _PID: ["1"], MESSAGE_ID: changes }]);
  const latest = new Map(entries.map(({ UNIT, MESSAGE_ID }) => [UNIT, MESSAGE_ID]));
  return [...latest].flatMap(([unit, id]) => (unit && id === SYSTEMD.failed ? [unit] : [])).sort();
}

export async function explainUnits(units: string[], journal: Journal): Promise<Envelope[]> {
  const findings: Envelope[] = [];
  for (const unit of units) {
    const matches = [about([unit]), { _SYSTEMD_UNIT: [unit] }];
    const all = findings.length < MAX_EXPLAINED ? await journal.select("current", matches, 200) : [];
    // Its last run starts after the one before ended.
    const ends = all.flatMap(({ MESSAGE_ID }, at) =>
      MESSAGE_ID === SYSTEMD.failed || MESSAGE_ID === SYSTEMD.succeeded ? [at] : [],
    );
    const runs = ends.map((end, index) => all.slice((ends[index - 1] ?? -1) + 1, end + 1));
    // A start that systemd refused, as after too many restarts, has no output of its own.
    const run = runs.findLast((entries) => entries.some((entry) => entry._PID !== "1")) ?? runs.at(-1) ?? all;
    const own = run.filter((entry) => entry._PID !== "1");
    const [cause] = [own, run]
      .map((entries) => explain(entries.map((entry) => entry.MESSAGE).join("\n")))
      .filter(({ name }) => name !== "NoCauseFound");
    const result = all.findLast((entry) => entry.UNIT_RESULT)?.UNIT_RESULT;
    findings.push(
      finding("UnitFailed", `unit "${unit}" failed${result ? ` with result '${result}'` : ""}`, {
        cause: cause ?? null,
        hint: `see \`journalctl -b -u ${unit}\``,
        details: { unit },
        excerpt: run
          .slice(-10)
          .map((entry) => entry.MESSAGE)
          .join("\n"),
      }),
    );
  }
  return findings;
}
