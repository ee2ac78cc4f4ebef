import { fieldOf, isObject, type Json, type JsonObject } from "../data/json.js";

const REFERENCE = /\$[\w$]*(?:\.[\p{L}\d_-]+|\[[^\]]*\])*(?![\w(])/gu;
const NAME = /(?<=[.'"$])[\p{L}_][\p{L}\d_-]*/gu;
const QUERY = /^(?:\$|States\.|\{%)/;
const CREDENTIALS = /^(?:\$\$|\$states\.context)\W+Credentials\b/;
const WHOLE_RESULT = "$states.result";
const WHOLE_INPUT = /^(?:\$|\$states\.input)$/;
const WHOLE_ITEM = /^(?:\$\$|\$states\.context)\.Map\.Item\.Value$/;

/** `from` has the last name of each path that a value reads. Without `to`, the value is a credential. */
type Copy = { to: string | undefined; from: string[] };

/**
 * The fields and variables that Tasks take credentials from, and those that they were copied from: `password`
 * for `$.db.password`. Events show that data before the Task has run, when only the name can tell what it is.
 */
export function credentialFieldsOf(definition: Json): Set<string> {
  if (!JSON.stringify(definition).includes("Credentials")) return new Set();
  const copies = [...copiesInMachine(definition, [])];
  const fields = new Set(copies.flatMap(({ to, from }) => (to === undefined ? from : [])));
  // A set's iteration also visits what is added meanwhile.
  for (const field of fields)
    for (const { to, from } of copies) if (to === field) for (const name of from) fields.add(name);
  return fields;
}

/** `items` is where the input comes from, inside a Map that hands its items over as they are. */
function* copiesInMachine(machine: Json | undefined, items: string[]): Generator<Copy> {
  const states = fieldOf(machine, "States");
  for (const state of isObject(states) ? Object.values(states) : [])
    if (isObject(state)) yield* copiesInState(state, items);
}

function* copiesInState(state: JsonObject, items: string[]): Generator<Copy> {
  const { InputPath = "$", ItemsPath = "$", Items, Parameters, ItemSelector, ResultPath, Branches } = state;
  const input = namesIn(InputPath, items, []);
  const item = namesIn(Items ?? ItemsPath, input, []);
  const read = (template: Json | undefined): string[] => namesIn(template, input, item);

  yield { to: undefined, from: namesIn(state.Credentials, items, []) };
  for (const template of [Parameters, ItemSelector, state.Output, state.Assign])
    yield* copiesInTemplate(template, read);
  if (state.Type === "Pass" && state.Result === undefined) {
    const targets = CREDENTIALS.test(String(ResultPath)) ? [undefined] : namesIn(ResultPath, [], []);
    for (const to of targets) yield { to, from: read(Parameters ?? "$") };
  }

  for (const branch of Array.isArray(Branches) ? Branches : []) yield* copiesInMachine(branch, input);
  yield* copiesInMachine(state.ItemProcessor ?? state.Iterator, (ItemSelector ?? Parameters) ? [] : item);
}

function* copiesInTemplate(template: Json | undefined, read: (value: Json) => string[]): Generator<Copy> {
  if (typeof template !== "object" || template === null) return;
  for (const [key, value] of Object.entries(template)) {
    yield { to: key.replace(/\.\$$/, ""), from: read(value) };
    yield* copiesInTemplate(value, read);
  }
}

function namesIn(template: Json | undefined, input: string[], item: string[]): string[] {
  if (typeof template === "object" && template !== null)
    return Object.values(template).flatMap((value) => namesIn(value, input, item));
  if (typeof template !== "string" || !QUERY.test(template)) return [];
  return (template.match(REFERENCE) ?? []).flatMap((reference) => {
    if (WHOLE_INPUT.test(reference)) return input;
    if (WHOLE_ITEM.test(reference)) return item;
    return CREDENTIALS.test(reference) || reference === WHOLE_RESULT
      ? []
      : (reference.match(NAME)?.slice(-1) ?? []);
  });
}
