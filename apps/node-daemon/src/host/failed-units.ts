import { type Journal, SYSTEMD } from "../journal/journal.js";
import { type Host, systemdOf } from "./host.js";

/** Asks systemd or, under `--root`, works it out from the current boot's journal. */
export async function failedUnits(host: Host, journal: Journal): Promise<string[]> {
  const systemd = systemdOf(host);
  const question = ["list-units", "--failed", "--plain", "--no-legend", "--full"];
  if (systemd) return (await systemd.run("systemctl", question)).match(/^\S+/gm) ?? [];
  const changes = [SYSTEMD.starting, SYSTEMD.started, SYSTEMD.succeeded, SYSTEMD.failed];
  const entries = await journal.select("current", [{ _PID: ["1"], MESSAGE_ID: changes }]);
  const latest = new Map(entries.map(({ UNIT, MESSAGE_ID }) => [UNIT, MESSAGE_ID]));
  return [...latest].flatMap(([unit, id]) => (unit && id === SYSTEMD.failed ? [unit] : [])).sort();
}
