import { isObject } from "../../../ingest/incoming.js";
import { readBoundedJson } from "../../../ingest/json.js";
import type { Refusal } from "../../../ingest/parts.js";
import { type Field, Malformed, type Message } from "./message.js";

const MAX_BYTES = 8 * 2 ** 20;
const MAX_BRACKETS = 600_000;
const TOO_LARGE = {
  status: 413,
  detail: `JSON may have ${MAX_BYTES} bytes and ${MAX_BRACKETS} opening brackets; send smaller batches, or protobuf`,
};
// Over all the lists of one item.
const MAX_MEMBERS_PER_ITEM = 50_000;
const MAX_ID_LENGTH = 64;

export function parseMessage(body: Buffer): Message | Refusal {
  if (body.length > MAX_BYTES) return TOO_LARGE;
  const read = readBoundedJson(body, MAX_BRACKETS);
  if ("json" in read) return new JsonMessage(read.json);
  return read.status === 413 ? TOO_LARGE : { status: read.status, detail: `the body ${read.problem}` };
}

/** OTLP's JSON is protobuf's, but for ids in hex. */
class JsonMessage implements Message {
  constructor(
    private readonly json: unknown,
    private readonly left = { members: MAX_MEMBERS_PER_ITEM },
  ) {}

  *walk(field: Field): Generator<Message> {
    for (const member of this.members(field)) yield new JsonMessage(member);
  }

  walkSingle(field: Field): Message[] {
    const value = this.value(field);
    return value === undefined ? [] : [new JsonMessage(value)];
  }

  list(field: Field): Message[] {
    const members = this.members(field);
    this.left.members -= members.length;
    if (this.left.members < 0) throw new Malformed("it has too many fields");
    return members.map((member) => new JsonMessage(member, this.left));
  }

  message(field: Field): Message | undefined {
    const value = this.value(field);
    if (value === undefined) return undefined;
    return isObject(value) ? new JsonMessage(value, this.left) : mustBe(field, "an object");
  }

  text(field: Field): string | undefined {
    const value = this.value(field);
    return value === undefined || typeof value === "string" ? value : mustBe(field, "a string");
  }

  boolean(field: Field): boolean | undefined {
    const value = this.value(field);
    return value === undefined || typeof value === "boolean" ? value : mustBe(field, "true or false");
  }

  int64(field: Field): string | undefined {
    const value = this.value(field);
    if (value === undefined) return undefined;
    if (typeof value === "number" && Number.isInteger(value)) return BigInt(value).toString();
    return typeof value === "string" && /^-?\d{1,20}$/.test(value) ? value : mustBe(field, "an integer");
  }

  fixed32(field: Field): number {
    return Number(this.int64(field) ?? 0);
  }

  time(field: Field): bigint {
    return BigInt(this.int64(field) ?? 0);
  }

  enumerated(field: Field, numberOf: (name: string) => number): number {
    const value = this.value(field);
    return typeof value === "string" && /^[A-Z]/.test(value) ? numberOf(value) : this.fixed32(field);
  }

  id(field: Field): string {
    return (this.text(field) ?? "").slice(0, MAX_ID_LENGTH).toLowerCase();
  }

  private members(field: Field): unknown[] {
    const value = this.value(field) ?? [];
    return Array.isArray(value) ? value : mustBe(field, "a list");
  }

  /** `null` stands for a field that is not set. */
  private value([, name]: Field): unknown {
    if (!isObject(this.json)) throw new Malformed("expected a JSON object");
    return this.json[name] ?? undefined;
  }
}

function mustBe([, name]: Field, what: string): never {
  throw new Malformed(`${name} must be ${what}`);
}
