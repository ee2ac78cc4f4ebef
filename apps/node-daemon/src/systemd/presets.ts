import type { Tree } from "../host/tree.js";

// Lowest precedence first.
const FOLDERS = ["/lib", "/usr/lib", "/usr/local/lib", "/run", "/etc"].map(
  (base) => `${base}/systemd/system-preset`,
);

/** Whether the host's presets enable a unit; null when they say to leave it alone. See systemd.preset(5). */
export function presetOf(tree: Tree, name: string): boolean | null {
  const files = new Map(
    FOLDERS.flatMap((folder) => tree.list(folder).map((file) => [file, folder] as const)),
  );
  for (const file of [...files.keys()].filter((key) => key.endsWith(".preset")).sort()) {
    const text = tree.text(`${files.get(file)}/${file}`) ?? "";
    for (const [, verb, pattern = ""] of text.matchAll(/^\s*(enable|disable|ignore)[ \t]+(\S+)/gm)) {
      const source = pattern
        .replace(/[^\w*?]/g, "\\$&")
        .replaceAll("*", ".*")
        .replaceAll("?", ".");
      if (new RegExp(`^${source}$`).test(name)) return verb === "ignore" ? null : verb === "enable";
    }
  }
  return true;
}
