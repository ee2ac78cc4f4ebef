import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { toolEnvironment } from "../environment.js";

export interface Pipe {
  path: string;
  reader: Readable;
  /** The child's end. */
  descriptor: number;
}

/**
 * Real pipes, where `mkfifo` exists. What Node.js gives a child is a socket, on which a script's
 * `echo > /dev/stderr` fails, and which stdout and stderr cannot share.
 */
export async function openPipes(folder: string, count: number): Promise<Pipe[]> {
  const paths = Array.from({ length: count }, (_, index) => join(folder, `pipe${index}`));
  const opened: number[] = [];
  const openEnd = (path: string, flags: number): number => {
    const descriptor = openSync(path, flags);
    opened.push(descriptor);
    return descriptor;
  };
  try {
    await once(spawn("mkfifo", ["-m", "600", ...paths], { env: toolEnvironment(), stdio: "ignore" }), "exit");
    const ends = paths.map((path) => ({
      path,
      fd: openEnd(path, constants.O_RDONLY | constants.O_NONBLOCK),
      descriptor: openEnd(path, constants.O_WRONLY),
    }));
    return ends.map(({ fd, ...pipe }) => ({ ...pipe, reader: new Socket({ fd, writable: false }) }));
  } catch (error) {
    for (const descriptor of opened) closeSync(descriptor);
    // Sockets would fail too, and Node.js would then never close them.
    if (["EMFILE", "ENFILE"].includes(Object(error).code)) throw error;
    return [];
  }
}
