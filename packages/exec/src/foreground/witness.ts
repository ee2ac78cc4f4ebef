import { spawn } from "node:child_process";
import { constants } from "node:os";
import { createInterface } from "node:readline";
import { toolEnvironment } from "../start/environment.js";

/**
 * A shell in our process group that tells which signals reach it. Node.js does not say whether a signal was
 * sent to us alone or, as Ctrl-C is, to the whole group, the command included. If we are killed outright,
 * the witness kills the command, which is what the sender meant.
 */
export class Witness {
  private readonly shell;
  private readonly lines: AsyncIterator<string> | undefined;
  private readonly heard = new Set<string>();

  constructor(signals: readonly NodeJS.Signals[]) {
    const traps = signals.map((name) => `trap 'echo ${name}; woken=1' ${constants.signals[name]}`);
    // A signal interrupts `read`, which then fails as it does at the end of its input.
    const answer = 'while woken=; read -r line && echo || [ "$woken" ]; do [ "$line" ] && pid=$line; done';
    const script = [...traps, answer, 'kill -9 "$pid"'].join("\n");
    this.shell = spawn("/bin/sh", ["-c", script], {
      stdio: ["pipe", "pipe", "ignore"],
      env: toolEnvironment(),
    });
    this.shell.on("error", () => {}).stdin?.on("error", () => {});
    if (this.shell.pid !== undefined) this.lines = createInterface(this.shell.stdout)[Symbol.asyncIterator]();
  }

  /** Resolves when it is listening, and has told of every signal so far. `pid` is what it is to kill. */
  async catchUp(pid?: number): Promise<void> {
    this.shell.stdin?.write(`${pid ?? ""}\n`);
    for (let line = await this.lines?.next(); line?.value; line = await this.lines?.next())
      this.heard.add(line.value);
  }

  async alsoGot(signal: NodeJS.Signals): Promise<boolean> {
    await this.catchUp();
    return this.heard.delete(signal);
  }

  dismiss(): void {
    this.shell.kill("SIGKILL");
  }
}
