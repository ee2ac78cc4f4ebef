import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { envelopeOf } from "./answer/envelope.js";
import { excerptAt } from "./answer/excerpt.js";
import { OverBudget, withinBudget, withinHardBudget } from "./budget.js";
import type { CompiledRule, Rule } from "./catalogue/rule.js";
import { withSharedRules } from "./catalogue/shared-rules.js";
import { failures } from "./failures/table.js";
import { find } from "./find.js";
import { BINARY, type Chunks, decode, type NotText, toUtf8 } from "./input/decode.js";
import { Window } from "./input/window.js";
import { Log } from "./lines/log.js";
import { mend } from "./lines/mend.js";
import { blockWeigher } from "./rank/weigh.js";

/** Options of `explain` and `explainStream`. */
export interface ExplainOptions {
  /** Known causes of your own. They are tried before the catalogue's, and outrank every other line. */
  rules?: readonly Rule[];
  /** How long a diagnosis may hold the thread before it gives up: 2,000 by default. Each rule adds 500. */
  budgetMs?: number;
}

const BUDGET_MS = 2000;
const RULE_BUDGET_MS = 500;

/**
 * Reads a log, and returns an envelope whose root cause says why it failed. That is named `NoCauseFound` when
 * nothing looks like a failure, or when the budget runs out.
 *
 * @example
 * const { message, retryable, hint } = rootCause(explain(stderr));
 */
export function explain(text: string, options: ExplainOptions = {}): Envelope {
  const diagnosis = new Diagnosis(options);
  try {
    for (const bytes of toUtf8(text)) diagnosis.window.add(bytes);
    return diagnosis.finish();
  } catch (error) {
    return diagnosis.giveUp(error);
  }
}

/**
 * `explain` for a stream of any size, in bounded memory: UTF-8, or UTF-16 with a byte order mark, plain or gzipped.
 * Gzip that ends too soon gives `LogCutShort`. Rejects only if the stream fails, or its gzip is damaged.
 *
 * @example
 * const envelope = await explainStream(createReadStream("build.log.gz"));
 */
export async function explainStream(chunks: Chunks, options: ExplainOptions = {}): Promise<Envelope> {
  const diagnosis = new Diagnosis(options);
  try {
    const { problem, isCutShort } = await decode(chunks, (bytes) => diagnosis.window.add(bytes));
    if (problem) return notText(problem);
    return isCutShort ? cutShort(diagnosis.finish()) : diagnosis.finish();
  } catch (error) {
    return diagnosis.giveUp(error);
  }
}

/** One log being read. Whatever reads its lines with patterns does so within the budget. */
class Diagnosis {
  readonly window: Window;
  private readonly rules: CompiledRule[];
  private readonly budgetMs: number;

  constructor({ rules, budgetMs = BUDGET_MS }: ExplainOptions) {
    if (!(budgetMs > 0)) throw new RangeError(`budgetMs must be above 0, not ${budgetMs}`);
    this.rules = withSharedRules(rules);
    this.budgetMs = budgetMs + this.rules.length * RULE_BUDGET_MS;
    const weigh = blockWeigher(this.rules);
    // Without rules only a few lines of a block meet a pattern, which takes less time than setting a limit.
    this.window = new Window(
      this.rules.length > 0
        ? (bytes, marks) => withinHardBudget(this.budgetMs, () => weigh(bytes, marks))
        : weigh,
    );
  }

  finish(): Envelope {
    const log = new Log(mend(this.window.close()));
    const within = this.rules.length > 0 ? withinHardBudget : withinBudget;
    return within(this.budgetMs, () => answer(log, this.rules));
  }

  /** It has no `code`, which callers take as the sign of a known cause. */
  giveUp(error: unknown): Envelope {
    if (!(error instanceof OverBudget)) throw error;
    const { budgetMs } = this;
    const rule = this.rules.find(({ isBeingTried }) => isBeingTried)?.name;
    const message = `the diagnosis was given up after ${budgetMs / 1000} s`;
    if (!rule) return noCause(message, { details: { budgetMs } });
    return noCause(`${message}, while it tried the rule ${rule}`, {
      hint: "Its pattern may backtrack. Avoid a repetition of parts that can match the same text, and a leading `.*`.",
      details: { budgetMs, rule },
    });
  }
}

function answer(log: Log, rules: CompiledRule[]): Envelope {
  if (log.length === 0) return noCause("the input is empty", { code: "EMPTY_INPUT" });
  if (log.length === 1 && !/[^\0]/.test(log.raw(0))) return notText(BINARY);
  const finding = find(log, rules);
  if (finding) return finding.envelope ?? toEnvelope(envelopeOf(finding, log, rules));
  return noCause("nothing in the input looks like a failure", {
    hint: "Check that this is the log of the step that failed, and that it includes standard error.",
    details: { lines: log.numberOf(log.length - 1) },
    excerpt: excerptAt(log, log.length - 1).excerpt,
  });
}

/** A run ends with what stopped it, so what the rest of the log suggests is only a guess. */
function cutShort(found: Envelope): Envelope {
  const cut = failures.envelope(
    "LogCutShort",
    "the gzip data is cut short, so the end of the log is missing",
    {
      hint: "Fetch the file again, or wait until it is completely written.",
      possibleCause: failures.is(found, "NoCauseFound") ? undefined : found,
    },
  );
  return toEnvelope(cut);
}

function notText({ message, hint }: NotText): Envelope {
  return noCause(message, { code: "BINARY_INPUT", hint });
}

function noCause(message: string, facts: Pick<Envelope, "code" | "hint" | "details" | "excerpt">): Envelope {
  return toEnvelope(failures.envelope("NoCauseFound", message, facts));
}
