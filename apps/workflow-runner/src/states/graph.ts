import type { FieldPath } from "@failform/cli-kit/field-name";
import { groupBy } from "@failform/runtime/group-by";
import type { Fields } from "../fields/fields.js";
import { suggest } from "../fields/suggest.js";

interface Edge {
  from: string | undefined;
  /** Nothing for an end. */
  to: string | undefined;
  viaCatch: boolean;
}

/** The transitions and variables of one `States` object: the workflow's, a branch's or a Map's. */
export class Graph {
  readonly assigned = new Map<string, FieldPath>();
  /** The graphs nested in this one that see its variables. */
  readonly inner: Graph[] = [];
  private readonly edges: Edge[] = [];
  private normalPath?: Set<string | undefined>;

  constructor(private readonly names: ReadonlySet<string>) {}

  /** Notes the transition in a field. From nothing, it is the start. */
  link(from: string | undefined, to: string, fields: Fields, field: string, viaCatch = false): void {
    this.edges.push({ from, to, viaCatch });
    if (this.names.has(to)) return;
    const hint = suggest(to, this.names) ?? "a transition stays within its own States object";
    fields.reject([field], `there is no state "${to}"`, hint);
  }

  end(from: string): void {
    this.edges.push({ from, to: undefined, viaCatch: false });
  }

  /** Whether a state is also reached when nothing fails. */
  isOnNormalPath(name: string): boolean {
    this.normalPath ??= reachable(this.edges.filter(({ viaCatch }) => !viaCatch));
    return this.normalPath.has(name);
  }

  /** For a graph with no other problem, as a mistyped name would show here a second time. */
  checkReach(fields: Fields): void {
    const reached = reachable(this.edges);
    for (const name of this.names) {
      if (!reached.has(name)) fields.warn(["States", name], "is never reached");
    }
    if (!reached.has(undefined)) fields.warn(["States"], "has no state that ends the run");
  }

  checkVariables(root: Fields, outer: ReadonlySet<string> = new Set()): void {
    for (const [name, path] of this.assigned) {
      if (outer.has(name))
        root.reject(path, `$${name} is also assigned outside this branch`, "rename one of them");
    }
    const visible = new Set([...outer, ...this.assigned.keys()]);
    for (const graph of this.inner) graph.checkVariables(root, visible);
  }
}

function reachable(edges: Edge[]): Set<string | undefined> {
  const leaving = groupBy(edges, ({ from }) => from);
  const reached = new Set(leaving.get(undefined)?.map(({ to }) => to));
  for (const name of reached) for (const { to } of leaving.get(name) ?? []) reached.add(to);
  return reached;
}
