import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { type Envelope, type Failure, summarize, toEnvelope, toError } from "@failform/error-envelope";
import { z } from "zod";
import { attempts } from "../../attempts.js";
import { failures } from "../../failures/table.js";
import { duration } from "../../input/job.js";
import { DEFAULT_RESERVATION } from "../../phases.js";
import { attempt, waitUntil } from "../commands.js";
import type { StageContext } from "../context.js";
import { AGENTS_OPTIONS, hostName, readDevice, readOptions, testDataSchema } from "../settings.js";
import { ssh } from "../ssh.js";
import { serialSchema } from "./serial.js";

const IMPORT_SECONDS = 120;
// The test phase may have left the device rebooting.
const INSTALL_SECONDS = 600;
const INSTALL = 'umask 077 && mkdir -p "$HOME/.ssh" && cat >> "$HOME/.ssh/authorized_keys"';

const deviceSchema = serialSchema.extend({ device_ip: hostName });
const optionsSchema = z.strictObject({
  ...AGENTS_OPTIONS,
  ssh_keys: z.array(z.string()).default([]),
  timeout: duration.nullish(),
});

/** Lets the job's owners in, and keeps the device for them. */
export async function reserve(context: StageContext): Promise<void> {
  const { job, clock, signal, output } = context;
  const device = readDevice(context.device, deviceSchema);
  const { ssh_keys: owners, timeout } = readOptions(job, "reserve_data", optionsSchema);
  const target = `${readOptions(job, "test_data", testDataSchema).test_username}@${device.device_ip}`;
  const keys = await collectKeys(context, owners);
  const install = async (): Promise<Envelope | null> =>
    (await ssh(context, target, INSTALL, { input: keys })).error;
  const cause = keys && (await waitUntil(context, INSTALL_SECONDS, install));
  const fault = "infrastructure";
  if (cause) throw failures.error("ReserveFailed", `cannot install the keys for ${target}`, { cause, fault });

  const seconds = timeout ?? DEFAULT_RESERVATION;
  // Scripts wait for these lines, so they are Testflinger's own.
  const lines = [
    "*** TESTFLINGER SYSTEM RESERVED ***",
    `You can now connect to ${target}`,
    device.serial_host && `Serial console: telnet ${device.serial_host} ${device.serial_port}`,
    `Reservation expires at: [${new Date(Date.now() + seconds * 1000).toISOString()}]`,
    `To end it sooner: testflinger-cli cancel ${job.at("job_id").value ?? "JOB_ID"}`,
  ];
  output.write(`${lines.filter(Boolean).join("\n")}\n`);
  // A stop is how the device is given back, and so no failure.
  await clock.sleep(seconds * 1000, signal);
}

/** One owner whose keys cannot be had does not keep the others out. With no keys, nobody could get in. */
async function collectKeys(context: StageContext, owners: string[]): Promise<string> {
  let keys = "";
  const unavailable: Envelope[] = [];
  for (const [index, owner] of owners.entries()) {
    try {
      keys += `\n${await importKeys(context, owner, index)}\n`;
    } catch (error) {
      context.signal.throwIfAborted();
      unavailable.push(toEnvelope(error, { stack: false }));
    }
  }
  const [first, ...suppressed] = unavailable;
  if (first && !keys) throw toError({ ...first, suppressed });
  for (const failure of unavailable)
    context.log(`warning: going on without some keys: ${summarize(failure)}`);
  return keys;
}

async function importKeys(context: StageContext, owner: string, index: number): Promise<string> {
  if (!/^(?:lp|gh):\S+$/.test(owner)) {
    const field = ["reserve_data", "ssh_keys", index];
    throw failures.error("InvalidJob", context.job.problem(field, "must be lp:NAME or gh:NAME").message);
  }
  const file = join(context.folder, "key.pub");
  let failure: Failure | undefined;
  for await (const _ of attempts(context, IMPORT_SECONDS)) {
    await rm(file, { force: true });
    const { error, output } = await attempt(context, ["ssh-import-id", "-o", file, owner], {
      timeoutMs: 30_000,
    });
    if (!error) return (await readFile(file, "utf8")).trim();
    const isUnknown = /status_code=404|user (?:"\S+" )?not found|No matching keys/i.test(output);
    const fault = isUnknown ? "user" : "infrastructure";
    failure = failures.error("ReserveFailed", `cannot get the keys of ${owner}`, { cause: error, fault });
    if (isUnknown || error.name === "CommandNotFound") break;
  }
  throw failure;
}
