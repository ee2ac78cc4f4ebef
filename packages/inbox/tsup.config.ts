import { readFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { library } from "../../tsup.base.js";

function bundle(entry: string): string {
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    write: false,
    target: "es2022",
  });
  return outputFiles.map(({ text }) => text).join("");
}

const page = {
  html: readFileSync("page/index.html", "utf8"),
  script: `/*! Includes Preact:\n\n${readFileSync(new URL("LICENSE", import.meta.resolve("preact/package.json")), "utf8")}*/\n${bundle("page/main.tsx")}`,
  style: bundle("page/styles/index.css"),
  icon: readFileSync("page/icon.svg", "utf8"),
};

export default { ...library(["src/index.ts"]), define: { PAGE_FILES: JSON.stringify(page) } };
