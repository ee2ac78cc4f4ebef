import { spawn } from "node:child_process";
import { constants } from "node:os";
import { createInterface } from "node:readline";
import { toolEnvironment } from "../environment.js";
import { ownLimit } from "./own-limit.js";
import { layOut } from "./streams.js";

/**
 * A shell in our process group that tells which signals reach it. Node.js does not say whether a signal was
 * sent to us alone or, as Ctrl-C is, to the whole group, the command included. If we are killed outright,
 * the shell kills the command, which is what the sender meant, and removes the command's `folder`.
 */
export class GroupListener {
  private readonly shell;
  private readonly lines: AsyncIterator<string> | undefined;
  private readonly heard = new Set<string>();

  constructor(signals: readonly NodeJS.Signals[], folder = "", inherited: number[] = []) {
    const traps = signals.map((name) => `trap 'echo ${name}; woken=1' ${constants.signals[name]}`);
    // A signal interrupts `read`, which then fails as it does at the end of its input.
    const answer = 'while woken=; read -r line && echo || [ "$woken" ]; do [ "$line" ] && pid=$line; done';
    const script = [...traps, answer, 'kill -9 "$pid"', 'rm -rf "$1"'].join("\n");
    // It must hold none of the command's descriptors. Node.js cannot close one for a child, only replace it,
    // for which it needs as many free numbers above the highest.
    const highest = ownLimit("open files") - inherited.length - 4;
    const others = layOut(
      inherited.filter((descriptor) => descriptor <= highest),
      () => 2,
    );
    this.shell = spawn("/bin/sh", ["-c", script, "failform", folder], {
      stdio: ["pipe", "pipe", "ignore", ...others],
      env: toolEnvironment(),
    });
    this.shell.on("error", () => {}).stdin?.on("error", () => {});
    if (this.shell.pid !== undefined && this.shell.stdout)
      this.lines = createInterface(this.shell.stdout)[Symbol.asyncIterator]();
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

  close(): void {
    this.shell.kill("SIGKILL");
  }
}
