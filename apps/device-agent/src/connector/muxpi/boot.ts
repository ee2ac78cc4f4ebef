import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { failures } from "../../failures/table.js";
import { attempt, labFailure, waitUntil } from "../commands.js";
import type { StageContext } from "../context.js";
import { SSH_OPTIONS, ssh } from "../ssh.js";
import { get } from "./get.js";
import type { Account } from "./user.js";

const BOOT_SECONDS = 1200;

/** Waits until the new image lets the agent in, or until `checkUrl` answers. */
export async function awaitBoot(
  context: StageContext,
  address: string,
  account: Account,
  checkUrl?: string,
): Promise<void> {
  const target = `${account.name}@${address}`;
  context.log(`waiting for ${checkUrl ?? target}`);
  const check = (): Promise<Envelope | null> =>
    checkUrl ? checkPage(checkUrl) : logIn(context, target, account);
  const cause = await waitUntil(context, BOOT_SECONDS, check);
  if (cause) throw labFailure("Failed to boot test image!", cause);
}

/** A fresh image knows only the password, so the agent's key is put there with it. */
async function logIn(context: StageContext, target: string, { password }: Account): Promise<Envelope | null> {
  const { error, output } = await ssh(context, target, "/bin/true");
  if (!error || !/Permission denied \(.*(?:password|keyboard-interactive)/.test(output)) return error;
  const command = ["sshpass", "-e", "ssh-copy-id", ...SSH_OPTIONS, target];
  return (await attempt(context, command, { env: { SSHPASS: password }, timeoutMs: 60_000 })).error;
}

async function checkPage(url: string): Promise<Envelope | null> {
  try {
    const { statusCode: status } = (await get(url, { signal: AbortSignal.timeout(5000) })).destroy();
    return status === 200 ? null : failures.envelope("HttpError", `${url} answered ${status}`);
  } catch (error) {
    return toEnvelope(error, { stack: false });
  }
}
