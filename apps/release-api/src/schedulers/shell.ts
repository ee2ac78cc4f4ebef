// Deis runs commands under bash, so they may depend on it; but many images have only sh.
const PREFER_BASH = 'if [ -x /bin/bash ]; then exec /bin/bash -c "$1"; else exec /bin/sh -c "$1"; fi';

export const SHELL = "/bin/sh";

export function shellArguments(command: string): string[] {
  return ["-c", PREFER_BASH, "sh", command];
}
