import { instanceOf, templateOf, type UnitFiles, withInstance } from "./unit-files.js";

// Lowest precedence first.
const FOLDERS = ["/lib", "/usr/lib", "/usr/local/lib", "/run", "/etc"].map(
  (base) => `${base}/systemd/system-preset`,
);

interface Preset {
  verb: "enable" | "disable" | "ignore";
  /** The unit, or the instances that the rule lists for it. */
  names: string[];
}

/** What the host's presets say of a unit. See systemd.preset(5). */
export function presetOf(files: UnitFiles, name: string): Preset {
  const folders = new Map(
    FOLDERS.flatMap((folder) => files.list(folder).map((file) => [file, folder] as const)),
  );
  for (const file of [...folders.keys()].filter((key) => /^[^.].*\.preset$/.test(key)).sort()) {
    for (const line of (files.text(`${folders.get(file)}/${file}`) ?? "").split("\n")) {
      const [verb, pattern = "", ...instances] = line.trim().split(/\s+/);
      if (verb !== "enable" && verb !== "disable" && verb !== "ignore") continue;
      if (verb === "enable" && instances.length > 0 && pattern === templateOf(name)) {
        if (instanceOf(name) === "") return { verb, names: instances.map((one) => withInstance(name, one)) };
        if (instances.includes(instanceOf(name) ?? "")) return { verb, names: [name] };
      }
      if (matchesGlob(pattern, name)) return { verb, names: [name] };
    }
  }
  return { verb: "enable", names: [name] };
}

function matchesGlob(pattern: string, name: string): boolean {
  const source = pattern.replace(/\[([!^]?)([\w.@:-]+)\]|\W/g, (all, not?: string, set?: string) => {
    if (set) return `[${not ? "^" : ""}${set}]`;
    return { "*": ".*", "?": "." }[all] ?? `\\${all}`;
  });
  return new RegExp(`^${source}$`).test(name);
}
