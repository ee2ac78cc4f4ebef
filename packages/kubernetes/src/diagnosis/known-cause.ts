import { explain } from "@failform/diagnose";
import { type Envelope, rootCause } from "@failform/error-envelope";

// A rollout's pods say the same thing many times over.
const recent = new Map<string, Envelope | null>();
const MAX_RECENT = 200;

/** The root that `explain` gives to a component's words, if they are a cause that it knows. */
export function knownCause(words: string): Envelope | null {
  let root = recent.get(words);
  if (root === undefined) {
    const { excerpt: _, ...found } = withoutLine(rootCause(explain(words)));
    root = found.code ? found : null;
    if (recent.size >= MAX_RECENT) recent.clear();
    recent.set(words, root);
  }
  return root;
}

/** What is known about `words`, for the level that quotes them: a cause only if it says something new. */
export function knowledgeOf(words: string): Pick<Envelope, "cause" | "code" | "hint" | "fault"> {
  const root = knownCause(words);
  if (!root) return { cause: null };
  if (!words.includes(root.message)) return { cause: root };
  return {
    cause: null,
    code: root.code,
    ...(root.fault && { fault: root.fault }),
    ...(root.hint && { hint: root.hint }),
  };
}

/** A component's words, without what the event recorder and gRPC wrap them in. */
export function plainWords(message = ""): string {
  return message.replace(/^\(combined from similar events\): |rpc error: code = \w+ desc = /g, "");
}

/** Line numbers count from the start of a piece of text that the reader never sees. */
export function withoutLine({ details: { line: _, ...details } = {}, ...level }: Envelope): Envelope {
  return {
    ...level,
    cause: level.cause && withoutLine(level.cause),
    ...(Object.keys(details).length > 0 && { details }),
  };
}
