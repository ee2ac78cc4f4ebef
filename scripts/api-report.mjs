// Writes each published workspace's public surface to api/: its types, and every command's help.
// With --check, fails when the built packages no longer match what is checked in.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";
import { repositoryRoot, workspaces } from "./workspaces.mjs";

const check = process.argv.includes("--check");
const printer = ts.createPrinter({ removeComments: true });

for (const { name, path, manifest } of workspaces().filter((workspace) => !workspace.manifest.private)) {
  const seen = new Set();
  const types = Object.entries(manifest.exports ?? {}).map(([entry, target]) => {
    const heading = `## ${join(manifest.name, entry)}`;
    return typeof target === "string"
      ? heading
      : `${heading}\n\n${declarations(join(path, target.import.types), seen)}`;
  });
  const commands = Object.entries(manifest.bin ?? {}).flatMap(([bin, file]) =>
    helpOf(join(path, file), [bin]),
  );
  const text = `${[...types, ...commands].join("\n\n")}\n`;
  const report = join(repositoryRoot, "api", `${name}.txt`);
  if (!check) {
    mkdirSync(dirname(report), { recursive: true });
    writeFileSync(report, text);
  } else if (!existsSync(report) || readFileSync(report, "utf8") !== text) {
    console.error(
      `The surface of ${manifest.name} differs from api/${name}.txt. If that is meant, run \`npm run api\`.`,
    );
    process.exitCode = 1;
  }
}

/**
 * A declaration file without comments, after the shared chunks that no earlier entry has shown.
 * @param {string} file
 * @param {Set<string>} seen
 * @returns {string}
 */
function declarations(file, seen) {
  seen.add(file);
  const text = readFileSync(file, "utf8");
  const chunks = ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }) => join(dirname(file), fileName.replace(/\.js$/, ".d.ts")))
    .flatMap((chunk) => (seen.has(chunk) ? [] : [declarations(chunk, seen)]));
  const own = printer.printFile(ts.createSourceFile(file, text, ts.ScriptTarget.Latest));
  // A chunk's name ends in a hash, which changes with any comment.
  return [...chunks, own.replace(/-[\w-]{8}\.js(?=['"])/g, ".js").trim()].join("\n");
}

/**
 * @param {string} executable
 * @param {string[]} words
 * @returns {string[]}
 */
function helpOf(executable, words) {
  // A fixed environment, so that no default shows this machine's folders.
  const options = { encoding: /** @type {const} */ ("utf8"), env: { HOME: "~" } };
  const help = execFileSync(process.execPath, [executable, ...words.slice(1), "--help"], options).trim();
  const listed =
    help
      .split("\nCommands:\n")[1]
      ?.split("\n\n")[0]
      ?.match(/(?<=^ {2})[a-z][\w-]*/gm) ?? [];
  const below = listed
    .filter((command) => command !== "help")
    .flatMap((command) => helpOf(executable, [...words, command]));
  return [`## ${words.join(" ")} --help\n\n${help}`, ...below];
}
