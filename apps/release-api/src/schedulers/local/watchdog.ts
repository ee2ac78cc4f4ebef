import { type ChildProcess, spawn } from "node:child_process";
import { SHELL } from "../shell.js";

// Each line lists every process group. The pipe closes when the server dies, however it dies.
const SCRIPT =
  'while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done';

/** Ends the apps' processes if the server is killed and cannot do so itself. */
export class Watchdog {
  private readonly groups = new Set<number>();
  private child?: ChildProcess;

  watch(group: number): void {
    this.groups.add(group);
    this.tell();
  }

  forget(group: number): void {
    this.groups.delete(group);
    this.tell();
  }

  private tell(): void {
    this.child ??= this.start();
    this.child.stdin?.write(`${[...this.groups].join(" ")}\n`);
  }

  private start(): ChildProcess {
    const child = spawn(SHELL, ["-c", SCRIPT], {
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
      env: {},
    });
    const replace = (): void => {
      if (this.child === child) this.child = undefined;
    };
    child.on("error", replace).on("exit", replace).stdin?.on("error", replace);
    return child;
  }
}
