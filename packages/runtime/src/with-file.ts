import { closeSync, openSync } from "node:fs";

/** Opens a file for `use`, and closes it whatever happens. A new one is its owner's alone, unless `mode` says more. */
export function withFile<T>(path: string, flags: string | number, use: (file: number) => T, mode = 0o600): T {
  const file = openSync(path, flags, mode);
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}
