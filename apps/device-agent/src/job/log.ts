import { hash } from "node:crypto";
import { constants, lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Envelope } from "@failform/error-envelope";
import { runCommand } from "@failform/exec";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { withFile } from "@failform/runtime/with-file";
import { secretsOf } from "../input/job.js";
import type { Phase } from "../phases.js";
import type { JobContext } from "./context.js";

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_WRONLY } = constants;
const APPEND = O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK;

/** Adds to `<phase>.log` and to the live log. The file is opened each time, as a job may remove it. */
export function appendToLog({ folder, link }: JobContext, phase: Phase, text: string): void | Promise<void> {
  // The file is a copy for the job's own use, and the live log still gets everything.
  ignoringErrors(() =>
    withFile(join(folder, `${phase}.log`), APPEND, (file) => writeFileSync(file, text), 0o666),
  );
  return link.log("output", phase, text);
}

/** Passes on what the connector recorded from the serial console, masked like any other output. */
export async function sendSerialLog(
  { folder, job, link }: JobContext,
  phase: Phase,
): Promise<Envelope | null> {
  const path = join(folder, `${phase}-serial.log`);
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return null;
  const { error } = await runCommand("cat", [path], {
    label: `reading ${phase}-serial.log`,
    timeoutMs: 600_000,
    secrets: secretsOf(job),
    mask: maskSecret,
    onOutput: (text) => link.log("serial", phase, text),
  });
  return error;
}

export function maskSecret(secret: string): string {
  return `**${hash("sha256", secret).slice(0, 6)}**`;
}

export function banner(phase: Phase, agent: string): string {
  const line = `* Starting testflinger ${phase} phase on ${agent} *`;
  const frame = "*".repeat(line.length);
  return `${frame}\n${line}\n${frame}\n`;
}
