// What can be done to a cause, and how a request says it.
import { sanitize } from "@failform/error-envelope/text";
import { durationMs } from "@failform/runtime/duration";
import { z } from "zod";
import { addNote, setWork } from "../status/annotate.js";
import type { Decision } from "../status/desk.js";
import { mergeCause, unmerge } from "../status/merge.js";
import { mute, unmute } from "../status/mute.js";
import { reopen, resolve } from "../status/resolve.js";
import { valueIn } from "./requests.js";

export interface Asked {
  body: unknown;
  /** Undefined for all of them. */
  environments: string[] | undefined;
  /** The inbox's own tokens, which a pasted command may hold. */
  secrets: string[];
}

export const FINGERPRINT = /^\d+:\w+$/;

const MAX_MUTE_MS = 3650 * 86_400_000;
const MAX_TEXT = 2000;

// A field that is misplaced or misspelt must not make an action reach further than was meant.
const withoutScope = z.json().refine((body) => !Object.keys(body ?? {}).some((key) => /^env/i.test(key)));
const muteBody = z.strictObject({
  for: z
    .union([
      z.literal("forever").transform(() => undefined),
      z
        .union([z.string().max(50), z.number()])
        .transform((time) => durationMs(String(time).trim()))
        .pipe(z.number().min(1).max(MAX_MUTE_MS)),
    ])
    .optional(),
});
const assignBody = z.strictObject({
  to: z
    .string()
    .trim()
    .max(100)
    .regex(/^\P{Cc}*$/u)
    .nullable(),
});
const noteBody = z.strictObject({
  text: z
    .string()
    .max(MAX_TEXT)
    .regex(/[^\s\p{Cc}]/u),
});
const runbookBody = z.strictObject({
  url: z
    .string()
    .trim()
    .max(MAX_TEXT)
    .refine((url) => url === "" || isPlainLink(url))
    .nullable(),
});
const mergeBody = z.object({ into: z.string().trim().max(100).regex(FINGERPRINT) });

/** Those that take `?environment=`, and several causes at once. */
export const STATUS_ACTIONS: Record<string, (asked: Asked) => Decision> = {
  resolve: (asked) => resolve(onlyEnvironments(asked)),
  reopen: (asked) => reopen(onlyEnvironments(asked)),
  unmute: (asked) => unmute(onlyEnvironments(asked)),
  mute({ body, environments }) {
    const wanted =
      'the body must be JSON with a time of up to 3650d, as in {"for": "1h30m"} or {"for": "7d"}, or {"for": "forever"}';
    return mute(environments, valueIn(body, muteBody, wanted).for);
  },
};

/** Those that hold for the whole cause. */
export const WHOLE_ACTIONS: typeof STATUS_ACTIONS = {
  assign({ body, secrets }) {
    const { to } = valueIn(
      body,
      assignBody,
      'the body must be JSON with a name of up to 100 characters: {"to": "NAME"}, or {"to": null}',
    );
    return setWork("assignee", sanitize(to ?? "", secrets) || null);
  },
  notes({ body, secrets }) {
    const { text } = valueIn(
      body,
      noteBody,
      `the body must be JSON with 1 to ${MAX_TEXT} characters: {"text": "NOTE"}`,
    );
    return addNote(sanitize(text.trim(), secrets));
  },
  runbook({ body }) {
    const wanted =
      'the body must be JSON with an http or https address that holds no password: {"url": "https://…"}, or {"url": null}';
    const { url } = valueIn(body, runbookBody, wanted);
    return setWork("runbook", url ? new URL(url).href : null);
  },
  merge({ body }) {
    const { into } = valueIn(
      body,
      mergeBody,
      'the body must be JSON that names the other cause: {"into": "FINGERPRINT"}',
    );
    return (turn, _head, cause) => mergeCause(turn, cause, into);
  },
  unmerge: () => unmerge,
};

function onlyEnvironments({ body, environments }: Asked): string[] | undefined {
  valueIn(body, withoutScope, "name an environment in the query, and not in the body: ?environment=NAME");
  return environments;
}

function isPlainLink(text: string): boolean {
  if (!/^https?:\/\/\S+$/i.test(text) || !URL.canParse(text)) return false;
  const { username, password } = new URL(text);
  return username + password === "";
}
