import { toEnvelope, toError } from "@failform/error-envelope";
import type { CommandOptions } from "@failform/exec";
import { shellQuoted } from "@failform/runtime/words";
import { labFailure } from "../commands.js";
import type { StageContext } from "../context.js";
import { ssh } from "../ssh.js";

const PRELUDE = `set -e -o pipefail
as_root() { if [ "$(id -u)" != 0 ] && command -v sudo > /dev/null; then sudo "$@"; else "$@"; fi; }
`;

/** The board that holds the device's card, and can switch it between itself and the device. */
export class ControlHost {
  constructor(
    readonly context: StageContext,
    readonly target: string,
  ) {}

  /** Runs a command there. `what` completes "Failed to …". */
  async run(what: string, command: string, options?: CommandOptions): Promise<string> {
    const { error, stdout } = await ssh(this.context, this.target, command, { capture: true, ...options });
    if (error) throw labFailure(`Failed to ${what}`, error);
    return stdout;
  }
}

/** A command that runs one of our scripts, which gets values only as its arguments. */
export function scriptCommand(script: string, ...args: string[]): string {
  return `bash -c ${[PRELUDE + script, "muxpi", ...args].map(shellQuoted).join(" ")}`;
}

/** Runs `last` whether or not `work` fails. If both fail, the first failure wins. */
export async function andFinally(work: () => Promise<void>, last: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    const second = await last().then(() => undefined, toEnvelope);
    const first = toEnvelope(error);
    throw second ? toError({ ...first, suppressed: [...(first.suppressed ?? []), second] }) : error;
  }
  await last();
}
