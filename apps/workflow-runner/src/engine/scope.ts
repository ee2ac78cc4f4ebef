import type { Json, JsonObject } from "../data/json.js";
import { fromUnexpected } from "../failures/from-thrown.js";
import { StateError } from "../failures/state-error.js";
import type { Caught } from "./caught.js";
import type { InState } from "./events.js";
import type { Run } from "./run.js";

/** One stay in a state. */
export interface Visit {
  name: string;
  input: Json;
  enteredAt: number;
  retryCount: number;
  guid?: string;
  output?: Json;
}

// Keeping all of them would make a long loop grow without bound.
const VISITS_KEPT = 100;

/** One line of states that run one after another: the workflow's, a branch's or a Map item's. */
export class Scope {
  visit: Visit = { name: "", input: null, enteredAt: 0, retryCount: 0 };
  /** The failure that a Catch is handling. */
  caught: Caught | undefined;
  /** Set while a Map's ItemSelector is evaluated. */
  item: JsonObject | undefined;
  private visits: Visit[] = [];
  private own: Map<string, Json> | undefined;

  constructor(
    readonly run: Run,
    readonly signal: AbortSignal,
    /** The `branch` of the machine that runs here. */
    private readonly branch = "",
    private readonly prefix = "",
    private readonly inherited: ReadonlyMap<string, Json> = new Map(),
  ) {}

  get variables(): ReadonlyMap<string, Json> {
    return this.own ?? this.inherited;
  }

  get place(): InState {
    const place = { state: this.visit.name, path: this.prefix + this.visit.name };
    return this.branch ? { ...place, branch: this.branch } : place;
  }

  /** The latest visits before this one, oldest first. */
  get history(): Visit[] {
    return this.visits.slice(-VISITS_KEPT - 1, -1);
  }

  enter(name: string, input: Json): void {
    this.visit = { name, input, enteredAt: Date.now(), retryCount: 0, guid: undefined, output: undefined };
    if (this.visits.length > 2 * VISITS_KEPT) this.visits = this.visits.slice(-VISITS_KEPT);
    this.visits.push(this.visit);
  }

  assign(values: JsonObject): void {
    this.noticeCredentials(values);
    this.own ??= new Map(this.inherited);
    for (const [name, value] of Object.entries(values)) this.own.set(name, value);
  }

  /** The state's own input was searched by whatever made it. */
  noticeCredentials(data: Json): void {
    if (data !== this.visit.input) this.run.noticeCredentials(data);
  }

  child(index: number, signal: AbortSignal, machine: { branch: string; isolated: boolean }): Scope {
    const prefix = `${this.prefix}${this.visit.name}[${index}]/`;
    return new Scope(this.run, signal, machine.branch, prefix, machine.isolated ? undefined : this.variables);
  }

  /** Whatever was thrown, as an error of this state, unless it is already an inner state's. */
  toStateError(thrown: unknown): StateError {
    const error = thrown instanceof StateError ? thrown : fromUnexpected(thrown);
    error.place ??= this.place;
    return error;
  }
}
