import { InputError } from "@failform/cli-kit";

/** A cause, as the command line names it. */
export interface Target {
  fingerprint: string;
  /** Those that a link's view is filtered by. */
  environments: string[];
}

const FINGERPRINT = /^\d+:\w+$/;

/** A link's host is never used: the token must go only to the inbox that was asked for. */
export function targetOf(given: string): Target {
  const text = given.trim();
  const link = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  const inPath = /\/v1\/causes\/([^/]+)/.exec(link?.pathname ?? "")?.[1]?.replace(/%3A/i, ":");
  const fingerprint = link ? (link.searchParams.get("cause") ?? inPath ?? "") : text;
  if (FINGERPRINT.test(fingerprint))
    return { fingerprint, environments: link?.searchParams.getAll("environment").filter(Boolean) ?? [] };
  throw InputError.usage(link ? "that link is not to a cause" : `"${text}" is not a fingerprint`, {
    hint: "`failform causes` lists them, such as 2:5f0c81d2a96e3b47; a link to a cause's page works too",
  });
}
