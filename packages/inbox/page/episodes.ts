// A cause opens, resolves and is muted in each environment on its own.
import { shorten } from "@failform/error-envelope/text";
import type { Cause, Episode } from "../src/answers.js";

const MAX_EPISODES = 50;
const NAMED = 2;

/** Where a button acts. */
export interface Scope {
  /** As the API takes them. Without any, it acts in all. */
  environment?: string[];
  /** Follows the button's verb: " in staging". */
  words: string;
}

export function episodesIn({ episodes }: Cause, filter: string[] | undefined): Episode[] {
  return episodes.filter(({ environment }) => !filter || filter.includes(environment ?? ""));
}

/** Names the environments, so that one in which the cause opens a moment before the click is left alone. */
export function scopeOf(cause: Cause, episodes: Episode[], filter?: string[]): Scope {
  const isWhole = cause.episodes.length < MAX_EPISODES && episodes.length > 0;
  if (!isWhole) return scopeIn(filter);
  if (cause.episodes.every(({ environment }) => environment === null))
    return { environment: [""], words: "" };
  return scopeIn(episodes.map(({ environment }) => environment ?? "").sort());
}

export function scopeIn(environment: string[] | undefined): Scope {
  if (!environment) return { words: " in all environments" };
  const names = environment.length > NAMED ? [`${environment.length} environments`] : environment.map(nameOf);
  return { environment, words: ` in ${names.join(" and ")}` };
}

export function nameOf(environment: string | null): string {
  return environment ? shorten(environment, 30) : "(no environment)";
}
