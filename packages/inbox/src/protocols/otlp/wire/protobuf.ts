import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { type Field, Malformed, type Message } from "./message.js";

const { Varint, Bit32, Bit64, LengthDelimited } = WireType;

// A few milliseconds of work, and many times what the SDKs' own limits let one item take.
const MAX_STEPS_PER_ITEM = 200_000;
const STEPS_BETWEEN_PAUSES = 10_000;
const MAX_ID_BYTES = 32;

export function readProtobuf(bytes: Buffer): Message {
  return new ProtobufMessage(new Cursor(bytes), 0, bytes.length, { steps: MAX_STEPS_PER_ITEM });
}

/** The field that was last stepped over. All the messages of a body share one, so that a step allocates nothing. */
class Cursor {
  readonly reader: BinaryReader;
  tag = 0;
  /** Of its value. */
  start = 0;
  end = 0;

  constructor(readonly bytes: Buffer) {
    this.reader = new BinaryReader(bytes);
  }

  /** Gives where the next field starts. */
  step(at: number, limit: number): number {
    const { reader } = this;
    reader.pos = at;
    this.tag = reader.uint32();
    if (this.tag < 8) throw new Malformed("a field has the number 0");
    const type = this.tag & 7;
    const length = type === LengthDelimited ? reader.uint32() : 0;
    this.start = reader.pos;
    if (type === Varint) reader.uint32();
    else if (type === Bit64) reader.pos += 8;
    else if (type === Bit32) reader.pos += 4;
    else if (type !== LengthDelimited) throw new Malformed(`a field has the wire type ${type}`);
    this.end = reader.pos + length;
    if (this.end > limit) throw new Malformed("a field is cut short");
    return this.end;
  }

  /** As in any decoder, a field of another type is an unknown one. */
  isAt([number]: Field, type: WireType): boolean {
    return this.tag === number * 8 + type;
  }
}

/** A range of the body, which is searched again for each field. */
class ProtobufMessage implements Message {
  constructor(
    private readonly cursor: Cursor,
    private readonly start: number,
    private readonly end: number,
    /** Shared by all that one item holds. */
    private readonly left: { steps: number },
  ) {}

  *walk(field: Field): Generator<Message | undefined> {
    const { cursor } = this;
    for (let at = this.start, steps = 1; at < this.end; steps++) {
      at = cursor.step(at, this.end);
      if (cursor.isAt(field, LengthDelimited)) yield this.inner({ steps: MAX_STEPS_PER_ITEM });
      else if (steps % STEPS_BETWEEN_PAUSES === 0) yield undefined;
    }
  }

  walkSingle(field: Field): Iterable<Message | undefined> {
    return this.walk(field);
  }

  list(field: Field): Message[] {
    const members: Message[] = [];
    for (let at = this.start; at < this.end; ) {
      at = this.step(at);
      if (this.cursor.isAt(field, LengthDelimited)) members.push(this.inner(this.left));
    }
    return members;
  }

  message(field: Field): Message | undefined {
    return this.seek(field, LengthDelimited) && this.inner(this.left);
  }

  text(field: Field): string | undefined {
    const { cursor } = this;
    return this.seek(field, LengthDelimited) && cursor.bytes.toString("utf8", cursor.start, cursor.end);
  }

  boolean(field: Field): boolean | undefined {
    return this.seek(field, Varint)?.bool();
  }

  int64(field: Field): string | undefined {
    return this.seek(field, Varint)?.int64().toString();
  }

  fixed32(field: Field): number {
    return this.seek(field, Bit32)?.fixed32() ?? 0;
  }

  time(field: Field): bigint {
    return BigInt(this.seek(field, Bit64)?.fixed64() ?? 0);
  }

  enumerated(field: Field): number {
    return this.seek(field, Varint)?.int32() ?? 0;
  }

  id(field: Field): string {
    if (!this.seek(field, LengthDelimited)) return "";
    const { bytes, start, end } = this.cursor;
    return bytes.toString("hex", start, Math.min(end, start + MAX_ID_BYTES));
  }

  /** Puts the cursor and its reader on the field's value. Of several, the last counts. */
  private seek(field: Field, type: WireType): BinaryReader | undefined {
    const { cursor } = this;
    let found: number | undefined;
    for (let at = this.start; at < this.end; at = cursor.end) {
      this.step(at);
      if (cursor.isAt(field, type)) found = at;
    }
    if (found === undefined) return undefined;
    cursor.step(found, this.end);
    cursor.reader.pos = cursor.start;
    return cursor.reader;
  }

  private step(at: number): number {
    if (--this.left.steps < 0) throw new Malformed("it has too many fields");
    return this.cursor.step(at, this.end);
  }

  private inner(left: { steps: number }): Message {
    return new ProtobufMessage(this.cursor, this.cursor.start, this.cursor.end, left);
  }
}
