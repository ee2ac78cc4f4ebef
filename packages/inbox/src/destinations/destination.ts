/** What a call is about. */
export const CALL_EVENTS = ["opened", "reopened", "returned", "spiked", "unmuted", "resolved"] as const;
export type CallEvent = (typeof CALL_EVENTS)[number];

/** The most causes that a digest names in a chat. Every destination has room for that many. */
export const DIGEST_LINES = 50;

/**
 * One call, in words that each destination only lays out. Every text may hold what a report said, so none may be
 * read as markup. Each is on one line. Only a `url` may become a link.
 */
export interface Message {
  /** A UUID, which stays the same when the call is tried again. */
  id: string;
  event: CallEvent | "digest" | "test";
  /** An ISO time. */
  time: string;
  /** Such as `New cause in billing (production): DiskFull: no space left`. At most 1,200 characters. */
  title: string;
  /** Such as `Hint` and `Hit`: at most 10, of at most 1,200 characters. */
  facts: { label: string; text: string }[];
  /** The cause's page and its runbook, if known. The labels are the inbox's own. */
  links: { label: string; url: string }[];
  /** A digest's causes, the worst first: up to 1,000, of at most 300 characters. */
  items: { text: string; url: string | null }[];
  /** What it is about, or for a digest the worst of that. */
  about: { source: string; environment: string | null; name: string };
  /** For a destination that `keepsIncidents`: the one that this opens or adds to, or ends if it is `resolved`. */
  incident?: string;
  /** What a plain webhook is sent. */
  payload: object;
}

/** Why a call did not arrive. */
export interface Miss {
  /** For the log, so it holds no secret. */
  reason: string;
  /** How long the destination asked to be left alone. */
  waitMs?: number;
  /** It works, and objects to this call alone, so later calls need not wait for this one. */
  isRefusal?: boolean;
}

/** Somewhere that calls go. */
export interface Destination {
  /** Such as `Slack at hooks.slack.com`. For the log, so it holds no secret. */
  label: string;
  /** `send` never takes longer. */
  timeoutMs: number;
  /** It holds what it is told of open until it is told that it is resolved. */
  keepsIncidents?: boolean;
  /** Where those incidents are, whatever its route is named. It holds no secret. */
  account?: string;
  /** It has room for a digest of any length, which is then not sent in parts. */
  takesLongDigests?: boolean;
  /** Tries once, and never rejects. Resolves to nothing if the call arrived. */
  send(message: Message): Promise<Miss | undefined>;
}
