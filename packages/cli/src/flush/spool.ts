import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "@failform/cli-kit";

/** One level too deep or too high, a folder would pass for an empty spool while its reports still wait. */
export function checkSpool(path: string): void {
  if (!isFolder(path)) throw new InputError(`there is no spool folder at ${path}`);
  if (isQueue(path)) {
    throw new InputError(`${path} is one destination's folder, not a spool`, {
      hint: `give --spool ${join(path, "..")}`,
    });
  }
  const inner = join(path, "spool");
  if (!holdsQueues(path) && isFolder(inner) && holdsQueues(inner))
    throw new InputError(`${path} holds a spool, but is not one`, { hint: `give --spool ${inner}` });
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

function isQueue(path: string): boolean {
  return existsSync(join(path, "destination.json"));
}

function holdsQueues(path: string): boolean {
  return readdirSync(path).some((name) => isQueue(join(path, name)));
}
