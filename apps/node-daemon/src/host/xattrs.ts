import { createRequire } from "node:module";
import { getSystemErrorMap } from "node:util";
import { toEnvelope } from "@failform/error-envelope";
import { z } from "zod";
import { failures } from "../failures/table.js";

/** Extended attributes by name, with their values in base64. */
export const xattrsSchema = z.record(z.string(), z.string());
export type Xattrs = z.infer<typeof xattrsSchema>;

export const ACL = "system.posix_acl_access";
/** A hash of the contents. */
export const IMA = "security.ima";
// The kernel derives it from the inode, so it cannot move to another.
const EVM = "security.evm";

type Library = typeof import("@napi-rs/xattr");

/** Those of the path itself: a symlink is not followed. */
export function readXattrs(path: string): Xattrs {
  const names =
    call(`list the extended attributes of "${path}"`, (lib) => lib.listAttributesSync(path)) ?? [];
  const entries = names.filter((name) => name !== EVM).map((name) => [name, readXattr(path, name)]);
  return Object.fromEntries(entries);
}

/** Sets those that differ, and leaves any others. */
export function writeXattrs(path: string, xattrs: Xattrs): void {
  const now = readXattrs(path);
  // An ACL goes last, as it may take away the permission that setting the others needs.
  const names = Object.keys(xattrs).sort((a, b) => Number(a === ACL) - Number(b === ACL));
  for (const name of names.filter((one) => now[one] !== xattrs[one])) {
    const value = Buffer.from(xattrs[name] ?? "", "base64");
    call(`set ${name} on "${path}"`, (lib) => lib.setAttributeSync(path, name, value));
  }
}

export function removeXattr(path: string, name: string): void {
  if (name in readXattrs(path))
    call(`remove ${name} from "${path}"`, (lib) => lib.removeAttributeSync(path, name));
}

function readXattr(path: string, name: string): string {
  const what = `read ${name} of "${path}"`;
  const value = call(what, (lib) => lib.getAttributeSync(path, name));
  if (!value) throw failures.error("XattrFailed", `could not ${what}`);
  return value.toString("base64");
}

/** Undefined on a file system that has no such attributes, as that of an EFI partition. */
function call<T>(what: string, use: (library: Library) => T): T | undefined {
  try {
    // Loaded here, so that a check which reads no label runs where the library has no build.
    return use(createRequire(import.meta.url)("@napi-rs/xattr"));
  } catch (cause) {
    const [, errno] = /\(os error (\d+)\)/.exec(toEnvelope(cause).message) ?? [];
    const [code] = getSystemErrorMap().get(-Number(errno)) ?? [];
    if (code === "ENOTSUP") return undefined;
    throw failures.error("XattrFailed", `could not ${what}`, { code, cause });
  }
}
