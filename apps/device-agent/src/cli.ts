import { Argument } from "@commander-js/extra-typings";
import { hostOption, parsePort, preferSmallHeap, runCli } from "@failform/cli-kit";
import manifest from "../package.json" with { type: "json" };
import { CONNECTORS, STAGES } from "./connector/catalogue.js";

const about = { name: "failform-device-agent", description: manifest.description, version: manifest.version };

await runCli(about, (program, session) => {
  program
    .command("serve", { isDefault: true })
    .description("take jobs from a Testflinger server (the default)")
    .option("-c, --config <file>", "the agent's configuration", "testflinger-agent.conf")
    .option("--token-file <file>", "JSON with a refresh_token", "/var/lib/testflinger-agent/refresh_token")
    .option("-p, --metrics_port <number>", "serve /metrics and /healthz there; 0 takes a free one", parsePort)
    .addOption(hostOption())
    .allowExcessArguments()
    .action(async (flags, command) => {
      // As the default command, this one also gets a misspelt command's name.
      if (command.args.length > 0) command.error(`unknown command '${command.args[0]}'`);
      const restart = new AbortController();
      process.on("SIGUSR1", () => restart.abort());
      await preferSmallHeap();
      const { serve } = await import("./serve/serve.js");
      await serve(flags, restart.signal, session);
    });

  program
    .command("run")
    .description("take one job file through its phases, with no server")
    .argument("<job>", "the job, as YAML or JSON")
    .requiredOption("-c, --config <file>", "the agent's configuration")
    .action(async (job, flags) => (await import("./run/run.js")).run(job, flags.config, session));

  const connector = program
    .command("connector")
    .description("run one stage of a device connector, in the job's folder")
    .addArgument(new Argument("<type>", "the kind of device").choices(Object.keys(CONNECTORS)))
    .addArgument(new Argument("<stage>", "what to do").choices(STAGES))
    .argument("<job>", "the job's testflinger.json")
    .requiredOption("-c, --config <file>", "the device's configuration")
    .action(async (type, stage, jobFile, flags) => {
      const { connect } = await import("./connector/connect.js");
      await connect({ type, stage, jobFile, deviceFile: flags.config }, session);
    });
  session.useExitCodes(connector, { input: 1 });
});
