import { spawn } from "node:child_process";
import { constants } from "node:os";
import { toolEnvironment } from "../start/environment.js";

/**
 * A shell in our process group that answers until a signal reaches it. Node.js does not say whether a signal
 * was sent to us alone or, as Ctrl-C is, to the whole group, the command included. If we are killed outright,
 * the witness kills the command, which was what the sender meant.
 */
export class Witness {
  private readonly shell;
  private readonly ended: Promise<false>;

  constructor(command: number, signals: readonly NodeJS.Signals[]) {
    const numbers = signals.map((name) => constants.signals[name]).join(" ");
    const script = `trap exit ${numbers}; while read -r line; do echo; done; kill -9 ${command}`;
    this.shell = spawn("/bin/sh", ["-c", script], {
      stdio: ["pipe", "pipe", "ignore"],
      env: toolEnvironment(),
    });
    this.shell.on("error", () => {}).stdin?.on("error", () => {});
    this.ended = new Promise((resolve) => this.shell.once("exit", () => resolve(false)));
  }

  /** False if a signal has reached it, after which it is of no more use. */
  async isUntouched(): Promise<boolean> {
    if (this.shell.pid === undefined) return true;
    this.shell.stdin.write("\n");
    const answered = new Promise<true>((resolve) => this.shell.stdout.once("data", () => resolve(true)));
    return Promise.race([answered, this.ended]);
  }

  dismiss(): void {
    this.shell.kill("SIGKILL");
  }
}
