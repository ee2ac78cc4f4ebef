import { delimiter, dirname, join } from "node:path";
import { root } from "@failform/test-support/executables";
import { execa } from "execa";

/** `npm start` without its build, on the executables that are installed in `project`. */
export function runDemo({ cwd = root, project = root } = {}) {
  const PATH = [join(project, "node_modules/.bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(
    delimiter,
  );
  return execa(process.execPath, [join(root, "scripts/demo/main.mjs")], {
    cwd,
    env: { PATH },
    reject: false,
  });
}
