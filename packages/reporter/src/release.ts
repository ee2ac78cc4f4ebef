import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { field } from "@failform/runtime/json";

/** `SENTRY_RELEASE`, or else `SOURCE@VERSION` with the version of the package that the main script is in. */
export function defaultRelease(source: string): string | undefined {
  if (process.env.SENTRY_RELEASE) return process.env.SENTRY_RELEASE;
  const [, script] = process.argv;
  // An installed executable is a link into its package, and `node server` names no file at all.
  const path = script && (ignoringErrors(() => realpathSync(script)) ?? script);
  // A manifest that cannot be read must not keep a service from starting.
  const version = path && ignoringErrors(() => versionAbove(path));
  return version ? `${source}@${version}` : undefined;
}

function versionAbove(path: string): string | undefined {
  const manifest = join(path, "package.json");
  const version = existsSync(manifest) && field(JSON.parse(readFileSync(manifest, "utf8")), "version");
  if (typeof version === "string") return version;
  return dirname(path) === path ? undefined : versionAbove(dirname(path));
}
