// How data enters and leaves a state, in either query language.
import { isObject, type Json } from "../data/json.js";
import { chain, type MaybePromise } from "../data/maybe-promise.js";
import type { Step } from "../engine/machine.js";
import type { Scope } from "../engine/scope.js";
import type { Fields } from "../fields/fields.js";
import { BOOLEAN, OBJECT, STRING } from "../fields/kinds.js";
import type { Reads } from "../query/jsonata/expression.js";
import { loadJsonataTemplate } from "../query/jsonata/template.js";
import { VARIABLE_NAME } from "../query/path/parse.js";
import { loadPath, readerOf } from "../query/path/read.js";
import { loadResultPath } from "../query/path/write.js";
import { type InstantQuery, type Query, unchanged } from "../query/query.js";
import { loadPathTemplate } from "../query/template.js";
import type { Site } from "./site.js";

/** Makes the output and assigns variables from `data`, and gives the step. A given `output` stands as it is. */
type Exit = (data: Json, scope: Scope, output?: MaybePromise<Json>) => MaybePromise<Step>;

const VARIABLE = new RegExp(`^(?=.{1,80}$)(?!states$)${VARIABLE_NAME.source}$`, "u");

export function loadInput(fields: Fields, site: Site): InstantQuery {
  return site.jsonata ? unchanged : loadFilter(fields, "InputPath");
}

export function loadTemplate(fields: Fields, site: Site, name: string, reads?: Reads): Query | undefined {
  return site.jsonata ? loadJsonataTemplate(fields, name, reads) : loadPathTemplate(fields, name);
}

export function loadArguments(fields: Fields, site: Site): Query {
  return loadTemplate(fields, site, site.jsonata ? "Arguments" : "Parameters") ?? unchanged;
}

/** Output or OutputPath. */
export function loadOutput(fields: Fields, site: Site, reads?: Reads): Query {
  return site.jsonata
    ? (loadJsonataTemplate(fields, "Output", reads) ?? unchanged)
    : loadFilter(fields, "OutputPath");
}

/** The same, after ResultPath. */
export function loadPlacedOutput(fields: Fields, site: Site, reads?: Reads): Query {
  const output = loadOutput(fields, site, reads);
  if (site.jsonata) return output;
  const place = loadResultPath(fields);
  return (result, scope) => output(place(result, scope), scope);
}

/** All that follows the work of a Task, Map or Parallel. Without a result, the raw input passes through. */
export function loadResultFlow(
  fields: Fields,
  site: Site,
): (result: Json | undefined, scope: Scope) => MaybePromise<Step> {
  const select = (!site.jsonata && loadPathTemplate(fields, "ResultSelector")) || unchanged;
  const output = loadPlacedOutput(fields, site, "result");
  const exit = loadExit(fields, site, output, loadNext(fields, site), "result");
  return (result, scope) => {
    if (result !== undefined) return exit(select(result, scope), scope);
    const { input } = scope.visit;
    return site.jsonata ? exit(input, scope) : exit(input, scope, input);
  };
}

/** Next or End. */
export function loadNext(fields: Fields, site: Site): string | undefined {
  const hasNext = fields.has("Next");
  if (fields.optional("End", BOOLEAN)) {
    if (hasNext) fields.warn(["Next"], "cannot be given together with End");
    site.graph.end(site.name);
    return undefined;
  }
  if (hasNext) return loadTarget(fields, site, "Next");
  fields.reject([], 'needs Next, or "End": true');
  return undefined;
}

export function loadTarget(fields: Fields, site: Site, field: string, viaCatch = false): string | undefined {
  const target = fields.required(field, STRING);
  if (target !== undefined) site.graph.link(site.name, target, fields, field, viaCatch);
  return target;
}

export function loadExit(fields: Fields, site: Site, toOutput: Query, next?: string, reads?: Reads): Exit {
  const assign = loadAssign(fields, site, reads);
  return (data, scope, pending = toOutput(data, scope)) =>
    chain(pending, (output) => {
      const step = stepTo(next, output, scope);
      if (!assign) return step;
      // Only now, so that Assign and Output have both seen the old values.
      return chain(assign(data, scope), (values) => {
        scope.run.checkSize(values, "what Assign gives");
        if (isObject(values)) scope.assign(values);
        return step;
      });
    });
}

export function stepTo(next: string | undefined, output: Json, scope: Scope): Step {
  if (output !== scope.visit.input) scope.run.checkSize(output, "the state's output");
  return { output, next };
}

function loadAssign(fields: Fields, site: Site, reads: Reads): Query | undefined {
  const values = fields.optional("Assign", OBJECT);
  for (const key of Object.keys(values ?? {})) {
    const name = key.replace(/\.\$$/, "");
    const hint = 'use up to 80 letters, digits and _, and not "states"';
    if (VARIABLE.test(name)) site.graph.assigned.set(name, [...fields.path, "Assign", key]);
    else fields.reject(["Assign", key], "is not a variable name", hint);
  }
  return values && loadTemplate(fields, site, "Assign", reads);
}

function loadFilter(fields: Fields, name: string): InstantQuery {
  if (fields.raw(name) === null) return () => ({});
  const path = loadPath(fields, name);
  return path ? readerOf(path, name) : unchanged;
}
