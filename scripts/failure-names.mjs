// Writes docs/failure-names.md from the packages' tables. With --check, fails if the page differs instead.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { repositoryRoot, workspaces } from "./workspaces.mjs";

/** @import {Declaration} from "../packages/runtime/src/failure-table.js" */

const PAGE = "docs/failure-names.md";
const INTRODUCTION = `# Failure names

<!-- \`npm run failure-names\` writes this page from each package's src/failures/table.ts. -->

\`name\` is what code matches on. Where the platform has a name already, such as \`ErrImagePull\`, it is
kept. A failure that a connector, a task or a traceback named keeps that name too, and is not listed.

The phase is the step that was running, and the fault says who has to act. Where one is empty, that level
does not say: the phase comes from the caller, and the fault may be in the root cause.
`;

const tables = [];
for (const workspace of workspaces()) {
  const table = join(workspace.path, "src/failures/table.ts");
  const loaded = existsSync(table) ? await load(table) : undefined;
  // One with no title is a part of another.
  if (loaded?.title) tables.push(loaded);
}
const contents = tables.map(({ title }) => `- [${title}](#${anchorOf(title)})\n`).join("");
const page = [INTRODUCTION, contents, ...tables.map(sectionOf)].join("\n");
const path = join(repositoryRoot, PAGE);
if (!process.argv.includes("--check")) writeFileSync(path, page);
else if (readFileSync(path, "utf8") !== page) {
  console.error(`${PAGE} differs from the tables: run \`npm run failure-names\``);
  process.exitCode = 1;
}

/**
 * @typedef {{title: string, about?: string, failures: {entries: Record<string, Declaration>}}} Table
 * @param {string} file
 * @returns {Promise<Table>}
 */
async function load(file) {
  const { outputFiles } = await build({
    entryPoints: [file],
    bundle: true,
    format: "esm",
    platform: "node",
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0]?.text ?? "")}`);
}

/** @param {string} title */
function anchorOf(title) {
  return title.toLowerCase().replaceAll("`", "").replaceAll(" ", "-");
}

/** @param {Table} table */
function sectionOf({ title, about, failures }) {
  const rows = Object.entries(failures.entries).map(([name, { phase, fault, retryable, meaning }]) => [
    `\`${name}\``,
    typeof phase === "string" ? `\`${phase}\`` : (phase?.varies ?? ""),
    typeof fault === "string" ? fault : (fault?.varies ?? ""),
    retryable ? `${meaning}. Retryable` : meaning,
  ]);
  const lines = [["Name", "Phase", "Fault", "Meaning"], Array(4).fill("---"), ...rows].map(
    (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`,
  );
  return `${[`## ${title}`, about, lines.join("\n")].filter(Boolean).join("\n\n")}\n`;
}
