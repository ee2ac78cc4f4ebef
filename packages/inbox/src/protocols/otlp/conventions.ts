// The only attributes that are read. Any other may hold what a user typed, or who they are.
import { shorten } from "@failform/error-envelope/text";
import { ANY_VALUE, KEY_VALUE, KEY_VALUE_LIST } from "./wire/fields.js";
import type { Message } from "./wire/message.js";

/** What a list of attributes says, by our own names. */
export type Facts<Name extends string> = Partial<Record<Name, string>>;

type Reader<Name extends string> = (attributes: Message[]) => Facts<Name>;

// Several times what is stored of each, as text is masked only later, and half a secret is no longer found.
const MAX_LABEL_LENGTH = 4096;
export const MAX_TEXT_LENGTH = 2 ** 14;
const MAX_LENGTHS: Partial<Record<string, number>> = {
  message: MAX_TEXT_LENGTH,
  error: MAX_TEXT_LENGTH,
  subjects: MAX_TEXT_LENGTH,
  stacktrace: 2 ** 16,
  envelope: 2 ** 18,
};

export const readResource = reader({
  service: ["service.name"],
  environment: ["deployment.environment.name", "deployment.environment"],
  release: ["service.version"],
  // In a pod, `host.name` may be the node's.
  instance: ["k8s.pod.name", "host.name", "service.instance.id"],
  commit: ["vcs.ref.head.revision"],
  runurl: ["cicd.pipeline.run.url.full"],
});

const EXCEPTION = {
  type: ["exception.type"],
  message: ["exception.message"],
  stacktrace: ["exception.stacktrace"],
};

const REQUEST = { method: ["http.request.method", "http.method"], route: ["http.route"] };

export const readEvent = reader(EXCEPTION);

export const readSpan = reader({
  ...REQUEST,
  status: ["http.response.status_code", "http.status_code"],
  errorType: ["error.type"],
  server: ["server.address", "net.peer.name", "network.peer.address", "net.peer.ip"],
  port: ["server.port", "net.peer.port", "network.peer.port"],
  url: ["url.full", "http.url"],
});

export const readLog = reader({
  ...REQUEST,
  type: [...EXCEPTION.type, "error.type", "err.type", "error.name", "err.name"],
  message: EXCEPTION.message,
  stacktrace: [...EXCEPTION.stacktrace, "error.stack", "err.stack", "stack", "code.stacktrace", "stacktrace"],
  error: ["error.message", "err.message", "error", "err"],
  /** Of a body that is a map. */
  text: ["message", "msg", "event"],
  function: ["code.function.name", "code.function"],
  file: ["code.file.path", "code.filepath"],
  line: ["code.line.number", "code.lineno"],
  uid: ["log.record.uid"],
  envelope: ["failform.envelope"],
  subject: ["failform.subject"],
  count: ["failform.count"],
  lasttime: ["failform.last_time"],
  subjects: ["failform.subjects"],
  crashed: ["failform.crashed"],
});

export type Resource = ReturnType<typeof readResource>;
export type SpanFacts = ReturnType<typeof readSpan>;
export type LogFacts = ReturnType<typeof readLog>;

/** As the reporter's own handlers write it, such as `GET /orders/:id`. */
export function routeOf({ method, route }: Facts<"method" | "route">): string | undefined {
  return route && (method ? `${method} ${route}` : route);
}

/** Nothing for text that is blank. The start is left, as a traceback's indentation has a meaning. */
export function bounded(text: string | undefined, maxLength = MAX_LABEL_LENGTH): string | undefined {
  return shorten(text ?? "", maxLength).trimEnd() || undefined;
}

/** The pairs of a value that is a map. */
export function pairsIn(value: Message | undefined): Message[] {
  return value?.message(ANY_VALUE.map)?.list(KEY_VALUE_LIST.values) ?? [];
}

/** Each name has its keys, the best first. `err.stack` is also the `stack` in the map `err`. */
function reader<Name extends string>(table: Record<Name, string[]>): Reader<Name> {
  const keys = new Set(Object.values<string[]>(table).flat());
  const maps = new Set([...keys].map((key) => key.split(".")[0]));
  return (attributes) => {
    const values = new Map<string, string | undefined>();
    const collect = (pairs: Message[], prefix: string): void => {
      for (const pair of pairs) {
        const key = prefix + pair.text(KEY_VALUE.key);
        if (keys.has(key)) values.set(key, scalarIn(pair.message(KEY_VALUE.value)));
        if (maps.has(key)) collect(pairsIn(pair.message(KEY_VALUE.value)), `${key}.`);
      }
    };
    collect(attributes, "");
    const facts: Facts<Name> = {};
    for (const name in table) {
      const value = table[name].map((key) => values.get(key)).find(Boolean);
      if (value) facts[name] = bounded(value, MAX_LENGTHS[name]);
    }
    return facts;
  };
}

function scalarIn(value: Message | undefined): string | undefined {
  return (
    value?.text(ANY_VALUE.text) ??
    value?.int64(ANY_VALUE.integer) ??
    value?.boolean(ANY_VALUE.boolean)?.toString()
  );
}
