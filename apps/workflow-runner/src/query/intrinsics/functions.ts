import { randomUUID } from "node:crypto";
import { asText, identityOf, isEqual, isObject, type Json } from "../../data/json.js";
import { ANY, ARRAY, BOOLEAN, integerIn, NUMBER, OBJECT, STRING } from "../../data/kinds.js";
import { ArgumentError, type Arguments } from "./arguments.js";
import { hash, parse, partition, random, range } from "./calculations.js";

interface Intrinsic {
  takes: [least: number, most?: number];
  call(args: Arguments): Json;
}

const INDEX = integerIn(0);

const BY_NAME: Record<string, Intrinsic> = {
  Format: { takes: [1, Infinity], call: format },
  StringToJson: { takes: [1], call: parse },
  JsonToString: { takes: [1], call: (args) => JSON.stringify(args.get(0, ANY)) },
  StringSplit: { takes: [2], call: split },
  Array: { takes: [0, Infinity], call: (args) => args.from(0) },
  ArrayPartition: { takes: [2], call: (args) => partition(args.get(0, ARRAY), args.rounded(1)) },
  ArrayContains: {
    takes: [2],
    call: (args) => args.get(0, ARRAY).some((item) => isEqual(item, args.get(1, ANY))),
  },
  ArrayRange: { takes: [3], call: (args) => range(args.rounded(0), args.rounded(1), args.rounded(2), 1000) },
  ArrayGetItem: { takes: [2], call: getItem },
  ArrayLength: { takes: [1], call: (args) => args.get(0, ARRAY).length },
  ArrayUnique: {
    takes: [1],
    call: (args) => [...new Map(args.get(0, ARRAY).map((item) => [identityOf(item), item])).values()],
  },
  Base64Encode: { takes: [1], call: (args) => Buffer.from(args.get(0, STRING)).toString("base64") },
  Base64Decode: { takes: [1], call: decode },
  Hash: { takes: [2], call: (args) => hash(asText(args.get(0, ANY)), args) },
  JsonMerge: { takes: [3], call: merge },
  MathRandom: { takes: [2, 3], call: randomInteger },
  MathAdd: { takes: [2], call: (args) => args.rounded(0) + args.rounded(1) },
  UUID: { takes: [0], call: () => randomUUID() },
};

export const INTRINSICS = new Map(
  Object.entries(BY_NAME).map(([name, intrinsic]) => [`States.${name}`, intrinsic]),
);

function format(args: Arguments): string {
  const values = args.from(1);
  let used = 0;
  const text = args
    .get(0, STRING)
    .replace(/\\(['{}\\])|\{\}/g, (_, escaped?: string) => escaped ?? print(values[used++] ?? null));
  if (used !== values.length)
    throw new ArgumentError(`the template has ${used} {} for ${values.length} values`);
  return text;
}

// AWS prints collections as Java does.
function print(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(print).join(", ")}]`;
  if (!isObject(value)) return String(value);
  return `{${Object.entries(value)
    .map(([name, field]) => `${name}=${print(field)}`)
    .join(", ")}}`;
}

function split(args: Arguments): string[] {
  const [text, delimiters] = [args.get(0, STRING), args.get(1, STRING)];
  return [...delimiters]
    .reduce((parts, mark) => parts.flatMap((part) => part.split(mark)), [text])
    .filter(Boolean);
}

function getItem(args: Arguments): Json {
  const [items, index] = [args.get(0, ARRAY), args.get(1, INDEX)];
  const item = items[index];
  if (item === undefined) throw new ArgumentError(`an array of ${items.length} has no item ${index}`);
  return item;
}

function decode(args: Arguments): string {
  const text = args.get(0, STRING).replace(/\s/g, "");
  if (!/^[A-Za-z\d+/]*={0,2}$/.test(text)) throw new ArgumentError("the string is not Base64");
  return Buffer.from(text, "base64").toString();
}

function merge(args: Arguments): Json {
  if (args.get(2, BOOLEAN))
    throw new ArgumentError("only a shallow merge exists, so argument 3 must be false");
  return { ...args.get(0, OBJECT), ...args.get(1, OBJECT) };
}

function randomInteger(args: Arguments): number {
  const [start, end] = [args.rounded(0), args.rounded(1)];
  if (end <= start) throw new ArgumentError(`the end, ${end}, must be above the start, ${start}`);
  return start + Math.floor(random(args.optional(2, NUMBER)) * (end - start));
}
