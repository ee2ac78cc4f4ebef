import { spawn } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { toolEnvironment } from "../environment.js";
import type { CommandOptions, StreamName } from "../options.js";
import { DESCRIPTORS, destinationOf } from "./own-streams.js";
import type { Pipe } from "./pipes.js";

/**
 * What a command leaves running would die of SIGPIPE once we stop reading, so a small process reads on
 * for as long as there are writers. The pipe is held from now; call the result when our own writes are done.
 */
export function handOver(pipe: Pipe, name: StreamName, options: CommandOptions): () => void {
  const destination = destinationOf(name, options);
  const secrets = destination ? (options.secrets ?? []) : [];
  const descriptor = ignoringErrors(() => openSync(pipe.path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (descriptor === undefined) return () => {};
  return () => {
    try {
      const [program, ...args] = relayCommand(secrets);
      spawn(program, args, {
        stdio: [descriptor, destination ? DESCRIPTORS[destination] : "ignore", "ignore"],
        env: { ...toolEnvironment(), SECRETS: JSON.stringify(secrets) },
        cwd: "/",
        detached: true,
      })
        .on("error", () => {})
        .unref();
    } catch {
      // The command's result stands, whatever becomes of its leftovers.
    } finally {
      closeSync(descriptor);
    }
  };
}

function relayCommand(secrets: readonly string[]): [string, ...string[]] {
  if (secrets.length === 0) return ["cat"];
  return [process.execPath, fileURLToPath(new URL("masking-relay.js", import.meta.url))];
}
