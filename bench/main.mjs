// Runs every benchmark in turn, or those whose file name contains an argument.
// Those named *.system.bench.mjs need root and `npm run setup:system`.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL(".", import.meta.url));
const wanted = process.argv.slice(2);
const files = readdirSync(folder).filter(
  (file) =>
    file.endsWith(".bench.mjs") && (wanted.length === 0 || wanted.some((part) => file.includes(part))),
);
if (files.length === 0) {
  console.error(`No benchmark's name contains ${wanted.join(" or ")}.`);
  process.exit(2);
}

console.log(`Node.js ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}`);
const short = files.filter((file) => {
  console.log(`\n${file}`);
  return spawnSync(process.execPath, [folder + file], { stdio: "inherit" }).status !== 0;
});
console.log(
  short.length > 0 ? `\nMissed a target or failed: ${short.join(", ")}` : "\nEvery target was met.",
);
process.exitCode = short.length > 0 ? 1 : 0;
