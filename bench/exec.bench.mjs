// The peak memory of a process that runs a talkative command, with a secret to mask and a reader.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { runCommand } from "@failform/exec";
import { figure } from "./measure.mjs";

const [bytes] = process.argv.slice(2);
if (bytes) {
  let seen = 0;
  const script = `yes 'step 12 of the build went well enough, with the key hunter22' | head -c ${bytes}; exit 1`;
  await runCommand("sh", ["-c", script], {
    secrets: ["hunter22"],
    onOutput: (text) => (seen += text.length),
  });
  if (seen < 0.9 * bytes) throw new Error(`only ${seen} characters arrived`);
  console.log(String(process.resourceUsage().maxRSS / 1024));
} else {
  const peak = (size) => Number(execFileSync(process.execPath, [fileURLToPath(import.meta.url), `${size}`]));
  const [small, large] = [peak(1e8), peak(1e9)];
  const note = `${large.toFixed(0)} MiB against ${small.toFixed(0)} MiB`;
  figure("peak memory for 1 GB of output, over 100 MB", large / small, { atMost: 1.25, note });
}
