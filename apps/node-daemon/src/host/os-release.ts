import type { Tree } from "./tree.js";

/** A field of os-release(5), or nothing. */
export function osRelease(tree: Tree, key: string): string {
  const text = tree.text("/etc/os-release") ?? tree.text("/usr/lib/os-release") ?? "";
  return new RegExp(`^${key}=["']?([^"'\n]*)`, "m").exec(text)?.[1] ?? "";
}
