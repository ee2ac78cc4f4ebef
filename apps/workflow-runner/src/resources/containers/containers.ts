import type { Json } from "../../data/json.js";
import type { Task } from "../../engine/task.js";
import { StateError } from "../../failures/state-error.js";
import { type ContainerSettings, type RunnerName, type RunnerOptions, readRunnerOptions } from "./options.js";
import type { ContainerRunner } from "./runner.js";

const RUNNERS: Record<RunnerName, (options: RunnerOptions) => Promise<ContainerRunner>> = {
  docker: async (options) => (await import("./engine.js")).openEngine("docker", options),
  podman: async (options) => (await import("./engine.js")).openEngine("podman", options),
  kubernetes: async (options) => (await import("./kubernetes.js")).openKubernetes(options),
};

/** `docker://IMAGE`. The runner is opened for the first such Task, and the others share it. */
export class Containers {
  readonly warnings: string[];
  private readonly open: () => Promise<ContainerRunner>;
  private runner: Promise<ContainerRunner> | undefined;

  constructor(settings: ContainerSettings) {
    const { name, options, warnings } = readRunnerOptions(settings);
    this.warnings = warnings;
    this.open = () => RUNNERS[name](options);
  }

  async run(task: Task): Promise<Json | undefined> {
    const image = task.resource.replace(/^docker:(?:\/\/)?/, "");
    // Also keeps an engine from taking the name for a flag.
    if (!/^[\w[]\S*$/.test(image)) throw StateError.of("InvalidImageName", `"${image}" is not an image name`);
    this.runner ??= this.open().catch((error: unknown) => {
      this.runner = undefined;
      throw error;
    });
    return (await this.runner).run(image, task);
  }

  async close(): Promise<void> {
    (await this.runner?.catch(() => undefined))?.close?.();
  }
}
