import { InputError } from "@failform/cli-kit";

export type InboxFlags = {
  inbox?: string;
  /** Milliseconds. */
  timeout?: number;
};

export interface ReadToken {
  token: string;
  /** Set if it was one of several, and the inbox will record what is done under this name. */
  borrowedFrom?: string;
  /** All that the variable holds, to be masked. */
  secrets: string[];
}

const DEFAULT_URL = "http://127.0.0.1:7400";

/** The inbox's root, ending in a slash. It may be given as the page's address, or as that for reports. */
export function addressOf({ inbox }: InboxFlags): URL {
  const text = (inbox ?? (process.env.FAILFORM_INBOX_URL || DEFAULT_URL)).trim();
  // In `http://$UNSET/PATH`, the parser would take the path for the host.
  if (!/^https?:\/\/[^/]/i.test(text) || !URL.canParse(text)) {
    const setting = inbox === undefined ? "FAILFORM_INBOX_URL" : "--inbox";
    throw InputError.usage(`${setting} is not an http or https address`, {
      hint: `give one such as ${DEFAULT_URL}`,
    });
  }
  const { origin, pathname, username, password } = new URL(text);
  if (username || password) {
    throw InputError.usage("the inbox's address cannot hold a user or a password", {
      hint: "put the token in FAILFORM_INBOX_READ_TOKEN",
    });
  }
  return new URL(`${origin}${pathname.replace(/(?:\/v1\/(?:reports|causes))?\/*$/, "")}/`);
}

/** The variable may hold the server's own list. Of those, the user's is best, and then one that is nobody's. */
export function readTokenIn(env: NodeJS.ProcessEnv): ReadToken | undefined {
  const entries = (env.FAILFORM_INBOX_READ_TOKEN ?? "")
    .split(",")
    .filter((entry) => entry.trim())
    .map((entry) => {
      const [, name, token = ""] = /^(?:(.*?)\s*:\s+)?(.*)$/s.exec(entry.trim()) ?? [];
      return { name, token };
    });
  const own = entries.find(({ name }) => name && name === env.USER);
  const chosen = own ?? entries.find(({ name }) => !name) ?? entries[0];
  if (!chosen) return undefined;
  if (!/^[!-~]+$/.test(chosen.token)) {
    throw InputError.usage("FAILFORM_INBOX_READ_TOKEN holds a space, or a character that a header cannot", {
      hint: "give it one token, or the inbox's own list, such as `ann: TOKEN, bob: TOKEN`",
    });
  }
  const borrowedFrom = own || entries.length === 1 ? undefined : chosen.name;
  return { token: chosen.token, borrowedFrom, secrets: entries.map(({ token }) => token) };
}
