import type { Json } from "../data/json.js";
import type { Problem } from "../fields/fields.js";
import type { Need } from "../states/site.js";
import { suggest } from "../fields/suggest.js";
import { StateError } from "../failures/state-error.js";
import { Containers } from "./containers/containers.js";
import type { ContainerSettings } from "./containers/options.js";
import { callCustom, type Resource } from "./custom.js";
import { logMessage } from "./log.js";
import type { BuiltIn, Task } from "../engine/task.js";

export interface ResourceSettings extends ContainerSettings {
  /** Your own resources, by whole URI (`"floe://notify"`) or by scheme (`"lambda"`). They win over the built-in ones. */
  resources?: Record<string, Resource>;
  /** Lets `exec://` Tasks run programs on this machine. */
  allowExec?: boolean;
}

/** Finds what runs a Task's `Resource`. Whatever is heavy is imported on first use. */
export class Resources {
  private readonly custom: Map<string, Resource>;
  readonly containers: Containers;
  private readonly builtIn = new Map<string, BuiltIn>([
    ["docker", (task) => this.containers.run(task)],
    ["exec", async (task) => (await import("./exec.js")).runProgram(task)],
    ["floe://http", async (task) => (await import("./http/http.js")).requestHttp(task)],
    ["floe://log", logMessage],
    ["floe", (task) => this.unknownBuiltIn(task)],
  ]);

  constructor(private readonly settings: ResourceSettings) {
    this.custom = new Map(Object.entries(settings.resources ?? {}));
    this.containers = new Containers(settings);
  }

  call(task: Task): Promise<Json | undefined> {
    const custom = lookUp(this.custom, task.resource);
    if (custom) return callCustom(custom, task);
    return lookUp(this.builtIn, task.resource)?.(task) ?? this.unknownBuiltIn(task);
  }

  /** What the definition needs and cannot have, by the name of the refusal. */
  unmet(needs: Need[]): Record<"UnsupportedFeature" | "ExecNotAllowed", Problem[]> {
    const unmet = { UnsupportedFeature: [] as Problem[], ExecNotAllowed: [] as Problem[] };
    for (const { path, ...need } of needs) {
      if ("awsFeature" in need) {
        unmet.UnsupportedFeature.push({
          path,
          message: `${need.awsFeature} needs AWS services, and cannot run here`,
        });
        continue;
      }
      if (lookUp(this.custom, need.resource)) continue;
      if (!lookUp(this.builtIn, need.resource)) {
        const hint = "the built-in resources are docker://IMAGE, exec://COMMAND, floe://http and floe://log";
        unmet.UnsupportedFeature.push({ path, message: `nothing here can run "${need.resource}"`, hint });
      } else if (schemeOf(need.resource) === "exec" && !this.settings.allowExec) {
        const hint = "if you trust the workflow, pass --allow-exec (in a program, allowExec)";
        unmet.ExecNotAllowed.push({ path, message: "exec:// would run a program on this machine", hint });
      }
    }
    return unmet;
  }

  /** That, and each `floe://` name that does not exist, which as in Floe fails only its own Task. */
  unrunnable(needs: Need[]): Problem[] {
    const unknown = needs.flatMap(({ path, ...need }) =>
      "resource" in need && schemeOf(need.resource) === "floe" && !this.builtIn.has(need.resource)
        ? [{ path, ...this.noSuchBuiltIn(need.resource) }]
        : [],
    );
    return [...Object.values(this.unmet(needs)).flat(), ...unknown];
  }

  private async unknownBuiltIn({ resource }: Task): Promise<never> {
    const { message, hint } = this.noSuchBuiltIn(resource);
    throw StateError.mistake("States.TaskFailed", message, hint);
  }

  private noSuchBuiltIn(resource: string): { message: string; hint?: string } {
    const hint = suggest(resource, [...this.builtIn.keys(), ...this.custom.keys()]);
    return { message: `there is no built-in resource ${resource}`, hint };
  }
}

function lookUp<T>(table: Map<string, T>, resource: string): T | undefined {
  return table.get(resource) ?? table.get(schemeOf(resource));
}

function schemeOf(resource: string): string {
  return resource.slice(0, resource.indexOf(":"));
}
