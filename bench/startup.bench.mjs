// `--help` of every executable, beside a Node.js that does nothing.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { workspaces } from "../scripts/workspaces.mjs";
import { figure, race } from "./measure.mjs";

// Reading extra certificates would be most of what a bare Node.js does, and flatter the ratio.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, NODE_OPTIONS: undefined };
const node =
  (...args) =>
  () =>
    execFileSync(process.execPath, args, { env });
const executables = workspaces().flatMap(({ path, manifest }) =>
  Object.entries(manifest.bin ?? {}).map(([name, file]) => [name, node(join(path, file), "--help")]),
);
const { bare, ...times } = await race(
  { bare: node("-e", "0"), ...Object.fromEntries(executables) },
  { rounds: 21 },
);
for (const [name, time] of Object.entries(times)) {
  figure(`${name} --help, over node -e 0`, time / bare, {
    atMost: 3,
    note: `${time.toFixed(0)} ms against ${bare.toFixed(0)} ms`,
  });
}
