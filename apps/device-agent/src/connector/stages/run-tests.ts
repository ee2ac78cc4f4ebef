import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Envelope } from "@failform/error-envelope";
import { signalNumber } from "@failform/runtime/pipes-and-signals";
import { z } from "zod";
import { renamed } from "../../failures/rename.js";
import { failures } from "../../failures/table.js";
import { maskSecret } from "../../job/log.js";
import { attempt } from "../commands.js";
import type { StageContext } from "../context.js";
import { readDevice, readOptions, script, testDataSchema } from "../settings.js";
import { expandTemplate } from "./template.js";

export interface TestsFailed {
  error: Envelope;
  exitCode: number;
}

type Outcome = Promise<TestsFailed | undefined>;
type Environment = Record<string, string>;

const SCRIPT = "tf_cmd_script";

const deviceSchema = z.object({
  agent_name: z.string().default(""),
  reboot_script: script,
  env: z.record(z.string(), z.string().nullable()).nullish(),
});

/** Runs the job's `test_cmds` on this host, where the device's `env` tells them how to reach it. */
export async function runTests(context: StageContext): Outcome {
  const device = readDevice(context.device, deviceSchema);
  const { test_cmds: commands, secrets } = readOptions(context.job, "test_data", testDataSchema);
  if (commands === undefined) throw failures.error("InvalidJob", "test_data.test_cmds is required");
  const env: Environment = {
    ...Object.fromEntries(Object.entries(device.env ?? {}).map(([name, value]) => [name, value ?? ""])),
    AGENT_NAME: device.agent_name,
    REBOOT_SCRIPT: device.reboot_script.join(";"),
    ...secrets,
  };
  const expand = (text: string): string => {
    if (!text.includes("{{")) return text;
    // Testflinger's own words, which labs search their logs for.
    context.log("WARNING: DEPRECATED - Detected use of double-braces in test_cmds");
    const settings = context.device.withText(({ isRespelled }) => isRespelled).value;
    return expandTemplate(text, { ...Object(settings), env });
  };
  if (Array.isArray(commands)) return runEach(context, commands.map(expand), env);

  const text = expand(commands);
  // What was filled in may be a secret, and the folder may outlast the job.
  const isPrivate = text !== commands;
  const path = join(context.folder, SCRIPT);
  await rm(path, { force: true });
  await writeFile(path, text.startsWith("#!") ? text : `#!/bin/bash\n${text}`, {
    mode: isPrivate ? 0o700 : 0o775,
  });
  try {
    return await runOne(context, [path], "the test script", env);
  } finally {
    if (isPrivate) await rm(path, { force: true });
  }
}

/** As in Testflinger, every command runs, and the last one decides. */
async function runEach(context: StageContext, commands: string[], env: Environment): Outcome {
  let failed: TestsFailed | undefined;
  for (const [index, command] of commands.entries()) {
    context.log(`Running: ${command}`);
    failed = await runOne(context, ["/bin/sh", "-c", command], `command ${index + 1} of the test_cmds`, env);
    if (failed) context.log(`WARNING: Command failed, rc=${failed.exitCode}`);
  }
  return failed;
}

async function runOne(context: StageContext, command: string[], label: string, env: Environment): Outcome {
  const { error, exitCode, signal } = await attempt(context, command, {
    label,
    phase: "test",
    env,
    // The agent sets the deadlines of a test.
    timeoutMs: undefined,
    mergeOutput: true,
    secrets: context.secrets,
    mask: maskSecret,
    onOutput: (text) => new Promise((written) => context.output.write(text, written)),
  });
  if (!error) return undefined;
  const status = exitCode || (signal ? 128 + signalNumber(signal) : 126);
  return { error: renamed("TestFailed", { ...error, fault: "user" }), exitCode: status };
}
