// The store keeps one report for each id, so whatever tells of one failure must come to one id, in any request.
import { recognise } from "@failform/diagnose";
import { rootCause } from "@failform/error-envelope";
import { sanitize, shorten } from "@failform/error-envelope/text";
import { idFrom } from "../attributes.js";
import { firstLine, type Told } from "./exception.js";

interface Seen {
  id: string;
  words: string;
  peer: string | undefined;
}

const MAX_WORDS_LENGTH = 2000;
const MAX_COMPARED = 50;
const SUFFIX_LENGTH = 16;
// Go's HTTP client puts this before what its transport's span has recorded.
const GO_REQUEST = /^.*\b[A-Z][a-z]{2,6} "[^"]*": /;
// A client's span has only the status, which each library's exception words in its own way.
const HTTP_STATUS = /(?:\b(?:answered|status(?: code)?|HTTP(?: Error)?):? |^)([45]\d\d)(?:$|:? [A-Z]|[:,])/;

/** The ids of the reports of one request. */
export class Identities {
  private readonly seen = new Map<string, Seen[]>();
  private readonly repeats = new Map<string, number>();

  /** It starts with the trace's id. `peer` is the server that was called. */
  inTrace(traceId: string, service: string | undefined, told: Told, peer?: string): string {
    const words = wordsOf(told);
    const { core, isSpecific } = coreOf(words, told);
    const key = idFrom(traceId, service, core);
    const alike = this.seen.get(key) ?? [];
    // Side by side, `user 7: not found` and `order 9: not found` can be told apart.
    const same = alike
      .slice(-MAX_COMPARED)
      .find(
        (other) =>
          (!peer || !other.peer || peer === other.peer) &&
          (isSpecific || words.endsWith(other.words) || other.words.endsWith(words)),
      );
    if (same) return same.id;
    // With its server, it may be the same known cause as one whose words name that.
    const named = peer && culpritOf({ message: words, details: { server: peer } });
    const namedKey = named && idFrom(traceId, service, named);
    const known = namedKey ? this.seen.get(namedKey)?.[0] : undefined;
    const id =
      known?.id ?? traceId + (alike.length === 0 ? key : idFrom(key, words, peer)).slice(0, SUFFIX_LENGTH);
    alike.push({ id, words, peer });
    this.seen.set(key, alike);
    if (namedKey && !this.seen.has(namedKey)) this.seen.set(namedKey, [{ id, words, peer: undefined }]);
    return id;
  }

  /** Records that are alike to the last digit of their time are still as many failures. A retry has them all again. */
  numbered(id: string): string {
    const before = this.repeats.get(id) ?? 0;
    this.repeats.set(id, before + 1);
    return before === 0 ? id : idFrom(id, before);
  }
}

/** As `explain` would give them. */
function wordsOf({ words }: Told): string {
  return sanitize(shorten(firstLine(words), MAX_WORDS_LENGTH)).replace(/\s+/g, " ");
}

function culpritOf(failure: unknown): string | undefined {
  const { code, culprit } = rootCause(recognise(failure));
  return culprit && `${code} ${culprit}`;
}

/** What wrapping and logging leave as it is. If that is specific, no other failure of the trace ends in it. */
function coreOf(words: string, { isProse = false }: Told): { core: string; isSpecific: boolean } {
  const inner = words.replace(GO_REQUEST, "");
  const status = HTTP_STATUS.exec(inner)?.[1];
  if (status) return { core: status, isSpecific: true };
  const known = culpritOf(inner);
  if (known) return { core: known, isSpecific: true };
  const core = inner.split(": ").at(-1) ?? inner;
  return { core, isSpecific: isProse && core.split(" ").length > 2 };
}
