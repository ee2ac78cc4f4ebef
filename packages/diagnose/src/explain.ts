import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { conclude } from "./answer/conclude.js";
import { excerptAt } from "./answer/excerpt.js";
import { type CompiledRule, compileRule, type Rule } from "./catalogue/rule.js";
import { find } from "./find.js";
import { type Chunks, decode, toUtf8 } from "./input/decode.js";
import { Window } from "./input/window.js";
import { Log } from "./lines/log.js";
import { blockWeigher } from "./rank/weigh.js";

export interface ExplainOptions {
  /** Known causes of your own. They are tried before the catalogue's, and outrank every other line. */
  rules?: readonly Rule[];
}

/** An envelope whose root cause says why. It is named `NoCauseFound` when nothing looks like a failure. */
export function explain(text: string, options: ExplainOptions = {}): Envelope {
  const rules = (options.rules ?? []).map(compileRule);
  const window = new Window(blockWeigher(rules));
  for (const bytes of toUtf8(text)) window.add(bytes);
  return answer(new Log(window.close()), rules);
}

/**
 * The same for a stream of any size, in bounded memory. Bytes may be UTF-8 or UTF-16, plain or gzipped.
 * Rejects only if the stream fails, or its gzip is damaged.
 */
export async function explainStream(chunks: Chunks, options: ExplainOptions = {}): Promise<Envelope> {
  const rules = (options.rules ?? []).map(compileRule);
  const window = new Window(blockWeigher(rules));
  const isText = await decode(chunks, (bytes) => window.add(bytes));
  return isText ? answer(new Log(window.close()), rules) : binary();
}

function answer(log: Log, rules: CompiledRule[]): Envelope {
  if (log.length === 0) return noCause("the input is empty", { code: "EMPTY_INPUT" });
  if (log.length === 1 && !/[^\0]/.test(log.raw(0))) return binary();
  const finding = find(log, rules);
  if (finding) return finding.envelope ?? toEnvelope(conclude(finding, log, rules));
  return noCause("nothing in the input looks like a failure", {
    hint: "Check that this is the log of the step that failed, and that it includes standard error.",
    details: { lines: log.numberOf(log.length - 1) },
    excerpt: excerptAt(log, log.length - 1),
  });
}

function binary(): Envelope {
  return noCause("the input is binary, not text", {
    code: "BINARY_INPUT",
    hint: "Unpack it first; only gzip is read directly. For a journal file, pipe in `journalctl --file FILE`.",
  });
}

function noCause(message: string, fields: Partial<Envelope>): Envelope {
  return toEnvelope({ name: "NoCauseFound", message, cause: null, phase: null, ...fields });
}
