// Settings of the machine's firmware that are made from the system that the last job left on it.
import type { Envelope } from "@failform/error-envelope";
import type { StageContext } from "../context.js";
import { ssh } from "../ssh.js";

const TPM_REQUEST = "/sys/class/tpm/tpm0/ppi/request";

/** Puts the network first in the boot order, where an installer may have put a disk. */
export async function bootFromNetwork(context: StageContext, target: string): Promise<Envelope | null> {
  const { stdout, error } = await ssh(context, target, "sudo efibootmgr -v", { capture: true });
  if (error) return error;
  const network = [...stdout.matchAll(/^Boot([\dA-F]{4}).*IPv4/gm)].map((match) => match[1]);
  const current = /^BootOrder: ([\dA-F,]+)/m.exec(stdout)?.[1]?.split(",") ?? [];
  const order = [...new Set([...network, ...current])].join(",");
  return order === "" ? null : (await ssh(context, target, `sudo efibootmgr -o ${order}`)).error;
}

/** Asks the firmware to clear the TPM at the next boot. */
export async function clearTpm(context: StageContext, target: string): Promise<Envelope | null> {
  return (await ssh(context, target, `echo 5 | sudo tee ${TPM_REQUEST} && grep -qx 5 ${TPM_REQUEST}`)).error;
}
