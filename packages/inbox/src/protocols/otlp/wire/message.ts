/** Its number in protobuf, and its name in JSON. */
export type Field = readonly [number: number, name: string];

/** One of OTLP's messages in either encoding. Only what is asked for is decoded, so any method may throw. */
export interface Message {
  /** The members of a list of any length. Between them comes `undefined`, whenever the search has been long. */
  walk(field: Field): Iterable<Message | undefined>;
  /** The same for a field that is no list. Protobuf may repeat it all the same. */
  walkSingle(field: Field): Iterable<Message | undefined>;
  /** The members of a list within one item. */
  list(field: Field): Message[];
  message(field: Field): Message | undefined;
  text(field: Field): string | undefined;
  boolean(field: Field): boolean | undefined;
  /** In decimal. */
  int64(field: Field): string | undefined;
  fixed32(field: Field): number;
  /** Nanoseconds since 1970, or 0. */
  time(field: Field): bigint;
  /** `numberOf` is for JSON that gives the name instead. */
  enumerated(field: Field, numberOf: (name: string) => number): number;
  /** In lower-case hex, or empty. */
  id(field: Field): string;
}

/** Not an `Error`, as one body may hold millions of them, and a stack takes long to make. */
export class Malformed {
  /** `detail` goes back to the sender, so it quotes nothing of the body. */
  constructor(readonly detail: string) {}
}

/** What `read` gives, or why it cannot. */
export function attempt<Result>(read: () => Result): Result | Malformed {
  try {
    return read();
  } catch (error) {
    return asMalformed(error);
  }
}

export function asMalformed(error: unknown): Malformed {
  return error instanceof Malformed ? error : new Malformed("it cannot be decoded");
}
