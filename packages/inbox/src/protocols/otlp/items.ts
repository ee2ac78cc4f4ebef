// From a request down to its log records or spans.
import { PAUSE, type Part } from "../../ingest/parts.js";
import { bounded, type Resource, readResource } from "./conventions.js";
import { type Nesting, RESOURCE, SCOPE } from "./wire/fields.js";
import { asMalformed, attempt, type Field, Malformed, type Message } from "./wire/message.js";

/** Who sent an item. */
export interface Origin {
  resource: Resource;
  /** The logger or the instrumentation. */
  scope: string | undefined;
}

/** `origin` is decoded at its first use, which most requests never come to. */
export type ReadItem = (item: Message, origin: () => Origin) => Part;

/** What cannot be decoded costs the least that holds it: an item, or the rest of a scope, a resource or the request. */
export function* readItems(request: Message, nesting: Nesting, read: ReadItem): Generator<Part> {
  function* ofResource(group: Message): Generator<Part> {
    const resource = yield* header(group, RESOURCE.itself, (it) =>
      readResource(it?.list(RESOURCE.attributes) ?? []),
    );
    for (const scoped of group.walk(nesting.scopes)) {
      yield PAUSE;
      if (scoped) yield* orRejection(ofScope(scoped, resource));
    }
  }

  function* ofScope(scoped: Message, resource: () => Resource): Generator<Part> {
    const scope = yield* header(scoped, SCOPE.itself, (it) => bounded(it?.text(SCOPE.name)));
    const origin = (): Origin => ({ resource: resource(), scope: scope() });
    for (const item of scoped.walk(nesting.items)) yield item ? attempt(() => read(item, origin)) : PAUSE;
  }

  try {
    for (const group of request.walk(nesting.resources)) {
      yield PAUSE;
      if (group) yield* orRejection(ofResource(group));
    }
  } catch (error) {
    yield { status: 400, detail: `the body is no OTLP request: ${asMalformed(error).detail}` };
  }
}

/** Finds the resource or the scope, which may come after the items, and gives a function that reads it once. */
function* header<Header>(
  owner: Message,
  field: Field,
  read: (header: Message | undefined) => Header,
): Generator<Part, () => Header> {
  let found: Message | undefined;
  try {
    for (const each of owner.walkSingle(field)) {
      found = each ?? found;
      yield PAUSE;
    }
  } catch {
    // The walk over the items meets the same fault, after those that come before it.
  }
  let known: { header: Header | Malformed } | undefined;
  return () => {
    known ??= { header: attempt(() => read(found)) };
    if (known.header instanceof Malformed) throw new Malformed(`its ${field[1]}: ${known.header.detail}`);
    return known.header;
  };
}

function* orRejection(parts: Iterable<Part>): Generator<Part> {
  try {
    yield* parts;
  } catch (error) {
    yield asMalformed(error);
  }
}
