import { appendFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { toEnvelope } from "@failform/error-envelope";
import { onAbort, pause } from "@failform/runtime/timers";
import { z } from "zod";
import type { StageContext } from "../context.js";
import { readDevice } from "../settings.js";

const RECONNECT_MS = 5000;

export const serialSchema = z.object({
  serial_host: z.string().nullish(),
  serial_port: z.coerce.number().int().min(0).max(65_535).nullish(),
});

/** Copies the device's serial console to `<phase>-serial.log` while `work` runs. */
export async function recordingSerial<T>(
  context: StageContext,
  phase: string,
  work: () => Promise<T>,
): Promise<T> {
  const { serial_host: host, serial_port: port } = readDevice(context.device, serialSchema);
  if (!host || !port) return work();
  const done = new AbortController();
  const recording = record(context, { host, port }, join(context.folder, `${phase}-serial.log`), done.signal);
  try {
    return await work();
  } finally {
    done.abort();
    await recording;
  }
}

/** A console drops when its device loses power. It is only evidence, so its loss fails no stage. */
async function record(
  context: StageContext,
  address: { host: string; port: number },
  file: string,
  signal: AbortSignal,
): Promise<void> {
  let warned = false;
  while (!signal.aborted) {
    const socket = connect(address);
    const forget = onAbort(signal, () => socket.destroy());
    try {
      for await (const chunk of socket) appendFileSync(file, chunk);
    } catch (error) {
      if (!warned && !signal.aborted)
        context.log(`the serial console is not recorded: ${toEnvelope(error).message}`);
      warned = true;
    }
    forget();
    await pause(RECONNECT_MS, signal);
  }
}
