// `--help` of every executable, and the wrapping of a command, beside a Node.js that does nothing.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { workspaces } from "../scripts/workspaces.mjs";
import { figure, race } from "./measure.mjs";

// Reading extra certificates would be most of what a bare Node.js does, and flatter the ratio.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, NODE_OPTIONS: undefined };
const start =
  (program, ...args) =>
  () =>
    execFileSync(program, args, { env });
const bins = workspaces().flatMap(({ path, manifest }) =>
  Object.entries(manifest.bin ?? {}).map(([name, file]) => [name, join(path, file)]),
);
const { bare, wrapped, ...times } = await race(
  {
    bare: start("node", "-e", "0"),
    wrapped: start(Object.fromEntries(bins).failform, "run", "true"),
    ...Object.fromEntries(bins.map(([name, file]) => [name, start(file, "--help")])),
  },
  { rounds: 21 },
);
const note = (time) => `${time.toFixed(0)} ms against ${bare.toFixed(0)} ms`;
for (const [name, time] of Object.entries(times))
  figure(`${name} --help, over node -e 0`, time / bare, { atMost: 3, note: note(time) });
figure("failform run true, over node -e 0", wrapped / bare, { note: note(wrapped) });
