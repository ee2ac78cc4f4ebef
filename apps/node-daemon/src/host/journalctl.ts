import { FIELDS, type Journal, parseEntry } from "../journal/journal.js";
import { type Host, runProgram } from "./host.js";

/** The running host's journal, or under `--root` the journal files on its disk. */
export function hostJournal(host: Host): Journal {
  return {
    async select(boot, matches, last = 2000) {
      const terms = matches.flatMap((match) => [
        "+",
        ...Object.entries(match).flatMap(([field, values]) => values.map((value) => `${field}=${value}`)),
      ]);
      const flags = [`--boot=${boot === "current" ? 0 : -1}`, `--lines=${last}`, "--output=json", "--all"];
      const args = [...flags, `--output-fields=${FIELDS}`, ...terms.slice(1)];
      // No such boot, no permission and no journalctl all mean the same: nothing is known.
      const output = await journalctl(host, args).catch(() => "");
      const entries = output.split("\n").map(parseEntry);
      return entries.filter((entry) => entry !== undefined);
    },
  };
}

async function journalctl({ programs, tree }: Host, args: string[]): Promise<string> {
  if (programs) return programs.has("journalctl") ? programs.run("journalctl", args) : "";
  // Each file is named, as journalctl would follow a symlink out of the root, and with no file
  // would read this machine's journal. It takes the names as patterns.
  const files = tree
    .list("/var/log/journal")
    .flatMap((machine) => tree.list(`/var/log/journal/${machine}`).map((name) => `${machine}/${name}`))
    .map((name) => tree.resolve(`/var/log/journal/${name}`))
    .filter((path) => /\.journal~?$/.test(path) && tree.lstat(path)?.isFile())
    .map((path) => `--file=${tree.locate(path).replace(/[\\*?[\]{}]/g, "\\$&")}`);
  return files.length > 0 ? runProgram("journalctl", [...files, ...args]) : "";
}
