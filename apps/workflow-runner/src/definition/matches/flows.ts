import type { FieldPath } from "@failform/cli-kit/field-name";
import { isObject, type Json, type JsonObject } from "../../data/json.js";
import { INTRINSICS } from "../../query/intrinsics/functions.js";
import type { Path, Segment, Want } from "../../query/path/path.js";
import { keysOf } from "../../query/path/select.js";
import { type Term, termIn } from "../../query/path/terms.js";

/** `null` is any item of a list. */
export type Key = string | number | null;

/** A place in the data at one point of a run. Any object can stand for such a point. */
export interface Spot {
  point: object;
  keys: Key[];
}

/** Reads what `segments` select at `from`, for a use or to copy it to another spot. */
export interface Flow {
  from: Spot;
  segments: Segment[];
  use: Want | Spot;
  /** Places below `from` that are overwritten, and so not copied. */
  except?: Key[][];
  path?: Path;
  /** It depends on what a Task does. */
  isGuess?: boolean;
}

/** What the paths of an expression start from: its `$`, and the state whose variables it sees. */
export interface Roots {
  data: Spot;
  state: object;
}

export const EACH_ITEM: Segment[] = [{ kind: "slice", step: 1 }];

// How long a list is cannot be told here, so its last item stands for any.
const SOME_ITEM: Segment[] = [{ kind: "key", key: -1 }];

export function spotAt(point: object = {}, ...keys: Key[]): Spot {
  return { point, keys };
}

export function below({ point, keys }: Spot, ...more: Key[]): Spot {
  return { point, keys: [...keys, ...more] };
}

/** Every way that a definition's expressions read and copy data. */
export class Flows {
  readonly byPoint = new Map<object, Flow[]>();
  readonly byPath = new Map<Path, { field: FieldPath; uses: Flow["use"][] }>();
  private readonly context = spotAt();

  add(flow: Flow): void {
    const flows = this.byPoint.get(flow.from.point) ?? [];
    flows.push(flow);
    this.byPoint.set(flow.from.point, flows);
  }

  copy(from: Spot, use: Flow["use"], except?: Key[][]): void {
    this.add({ from, segments: [], use, except });
  }

  /** The expression in a field, if it has one. */
  read(owner: JsonObject, name: string, roots: Roots, use: Flow["use"]): void {
    const term = termIn(owner, name);
    if (term) this.readTerm(term, term.field, roots, use);
  }

  /** Where an InputPath, ItemsPath or OutputPath leaves the data. */
  filtered(owner: JsonObject, name: string, roots: Roots): Spot {
    if (owner[name] === undefined) return roots.data;
    const spot = spotAt();
    this.read(owner, name, roots, spot);
    return spot;
  }

  /** Where a payload template leaves the data. */
  built(template: Json | undefined, roots: Roots): Spot {
    if (template === undefined) return roots.data;
    const spot = spotAt();
    this.build(template, roots, spot);
    return spot;
  }

  build(template: Json | undefined, roots: Roots, to: Spot): void {
    if (Array.isArray(template))
      for (const [index, item] of template.entries()) this.build(item, roots, below(to, index));
    if (!isObject(template)) return;
    for (const [key, value] of Object.entries(template)) {
      if (key.endsWith(".$")) this.read(template, key, roots, below(to, key.slice(0, -2)));
      else this.build(value, roots, below(to, key));
    }
  }

  /** Where a ResultPath leaves the data. */
  placed(owner: JsonObject, input: Spot, result: Spot): Spot {
    if (owner.ResultPath === null) return input;
    const { root, segments = [] } = termIn(owner, "ResultPath")?.path ?? {};
    const keys = keysOf(segments) ?? [];
    if (root === "$$") {
      if (keys.length === 1) this.copy(result, "value");
      this.copy(result, below(this.context, ...keys));
      return input;
    }
    const spot = spotAt();
    this.add({ from: input, segments, use: "unknown" });
    this.copy(input, spot, [keys]);
    this.copy(result, below(spot, ...keys));
    return spot;
  }

  private readTerm({ path, call }: Term, field: FieldPath, roots: Roots, use: Flow["use"]): void {
    if (path) this.readPath(path, field, roots, use);
    if (!call) return;
    const { wants = ["value"], keeps } = INTRINSICS.get(call.name) ?? {};
    for (const [index, argument] of call.args.entries()) {
      this.readTerm(argument, field, roots, wants[index] ?? wants.at(-1) ?? "value");
      if (!keeps || typeof use === "string") continue;
      const given = spotAt();
      this.readTerm(argument, field, roots, given);
      if (keeps === "their members") this.copy(given, use);
      else if (keeps === "each as an item") this.copy(given, below(use, index));
      else if (index === 0) this.add({ from: given, segments: SOME_ITEM, use });
    }
  }

  private readPath(path: Path, field: FieldPath, roots: Roots, use: Flow["use"], item = spotAt()): void {
    const { segments } = path;
    const flow = { from: path.root === "@" ? item : this.rootOf(path, roots), segments, use, path };
    this.add(flow);
    this.byPath.set(path, { field, uses: [...(this.byPath.get(path)?.uses ?? []), use] });
    for (const [index, segment] of segments.entries()) {
      if (segment.kind !== "filter") continue;
      const current = spotAt();
      this.add({ from: flow.from, segments: [...segments.slice(0, index), ...EACH_ITEM], use: current });
      for (const operand of segment.operands)
        this.readPath(operand.path, field, roots, operand.want, current);
    }
  }

  private rootOf({ root, segments }: Path, { data, state }: Roots): Spot {
    if (root === "$") return data;
    const isShared = root === "$$" && keysOf(segments.slice(0, 1))?.[0] !== "Map";
    return isShared ? this.context : spotAt(state, root);
  }
}
