import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { groupBy } from "@failform/runtime/group-by";
import { field } from "@failform/runtime/json";
import { failures } from "../../failures/table.js";
import { textOf } from "../../ingest/json.js";
import { levelOf, nameOf, UNNAMED } from "../exception-level.js";
import { type SentryEvent, wordsOf } from "./fields.js";
import { evidenceOf } from "./frames.js";

/** An exception, and what its mechanism says of its place among the others. */
interface Linked {
  level: Envelope;
  id: number | undefined;
  parent: number | undefined;
  /** The parent's property that held it, such as `cause` or `errors[2]`. */
  source: string;
  isGroup: boolean;
  isSuppressed: boolean;
}

// Up to this many cannot nest deeper than an envelope may.
const FEW = 30;
const MEMBER = /\[(\d{1,9})\]$/;
const GO_FILE_ERROR = /^\*(?:fs|os)\.(?:Path|Link)Error$/;
const PACKAGE = /^(?!builtins$|exceptions$)[a-z][\w.]*$/;

/** The outermost exception, with the others as its `cause`, `errors` and `suppressed`. */
export function chainOf({ exceptions: given, stacktrace, platform }: SentryEvent): Envelope | undefined {
  // As the root cause, Go's bare "no such file or directory" would make one cause of every missing file.
  const isBareErrno = given[0]?.type === "syscall.Errno" && GO_FILE_ERROR.test(textOf(given[1]?.type) ?? "");
  const exceptions = isBareErrno ? given.slice(1) : given;
  const all = exceptions.map((exception, index) => {
    const isNearAnEnd = Math.min(index, exceptions.length - index) < FEW;
    const frames = exception.stacktrace ?? (index === exceptions.length - 1 && stacktrace);
    // No more than theirs could fit.
    return linked(exception, isNearAnEnd ? evidenceOf(frames, platform) : {});
  });
  const top = asTree(all) ?? asList(all);
  return top && all.length > FEW ? toEnvelope(top, { maxBytes: Infinity }) : top;
}

function linked(exception: Record<string, unknown>, evidence: Partial<Envelope>): Linked {
  const { mechanism } = exception;
  const [id, parent] = ["exception_id", "parent_id"]
    .map((name) => field(mechanism, name))
    .map((value) => (typeof value === "number" ? value : undefined));
  const source = textOf(field(mechanism, "source")) ?? "";
  // Inside a group, Python's SDK gives every cause the outermost as its parent. The true one comes just before.
  const isPythonCause = source === "__cause__" || source === "__context__";
  return {
    level: { ...stated(exception), ...evidence },
    id,
    parent: isPythonCause && parent === 0 ? Number(id) - 1 : parent,
    source,
    isGroup: field(mechanism, "is_exception_group") === true,
    isSuppressed: field(mechanism, "type") === "suppressed",
  };
}

function stated({ type, value, module }: Record<string, unknown>): Envelope {
  const [kind, message] = [textOf(type), wordsOf(value)];
  if (!kind) return failures.envelope("LoggedError", message ?? "");
  // As a traceback or a stack trace names it, so that either way it is one cause.
  const isInPackage = typeof module === "string" && PACKAGE.test(module) && !kind.startsWith(`${module}.`);
  return levelOf(nameOf(isInPackage ? `${module}.${kind}` : kind, message) ?? UNNAMED, message);
}

/** Each is the cause of the next. */
function asList(all: Linked[]): Envelope | undefined {
  for (const [index, { level }] of all.entries()) level.cause = all[index - 1]?.level ?? null;
  return all.at(-1)?.level;
}

/** Nothing unless the ids make one tree. */
function asTree(all: Linked[]): Envelope | undefined {
  const children = groupBy(all, ({ parent }) => parent);
  const [top, ...others] = children.get(undefined) ?? [];
  // Some versions of Go's SDK number a plain chain from its root cause. They give no source.
  if (!top || others.length > 0 || (top !== all.at(-1) && !all.some(({ source }) => source)))
    return undefined;
  const reached = [top];
  const families = new Map<Linked, Linked[]>();
  children.delete(undefined);
  for (const one of reached) {
    const own = children.get(one.id) ?? [];
    children.delete(one.id);
    families.set(one, own);
    for (const child of own) reached.push(child);
  }
  if (reached.length < all.length) return undefined;
  for (const [parent, own] of families) adopt(parent, own);
  return top.level;
}

function adopt({ level, isGroup }: Linked, children: Linked[]): void {
  const place = ({ source, id }: Linked): number => Number(MEMBER.exec(source)?.[1] ?? id);
  const inOrder = children.toSorted((a, b) => place(a) - place(b));
  const suppressed = inOrder.filter(({ isSuppressed }) => isSuppressed);
  const below = inOrder.filter(({ isSuppressed }) => !isSuppressed);
  const cause = below.find(({ source }) => (source ? !MEMBER.test(source) : !isGroup));
  const members = below.filter((child) => child !== cause);
  level.cause = cause?.level ?? null;
  if (members.length > 0) level.errors = members.map((member) => member.level);
  if (suppressed.length > 0) level.suppressed = suppressed.map((other) => other.level);
}
