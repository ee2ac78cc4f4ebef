import { type Envelope, type EnvelopeOptions, rootCause, toEnvelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import { type Known, knownFacts } from "./answer/known.js";
import { OverBudget, withinHardBudget } from "./budget.js";
import { lookUp, lookUpNamed, usersRuleFor } from "./catalogue/look-up.js";
import { readOwnWording } from "./catalogue/own-wording.js";
import { type CompiledRule, codeOf, type Rule } from "./catalogue/rule.js";
import { withSharedRules } from "./catalogue/shared-rules.js";
import type { Clue } from "./culprit/clue.js";
import { explain } from "./explain.js";
import { failures } from "./failures/table.js";
import { levelsFromRoot } from "./levels.js";
import { focus } from "./lines/line.js";

/** Options of `recognise`. */
export interface RecogniseOptions extends EnvelopeOptions {
  /** Known causes of your own. They are tried on every level, before the catalogue's. */
  rules?: readonly Rule[];
}

// Python code asks by trying, and what fails while it handles one of these has that chained under it.
const EXPECTED = /(?:^|\.)(?:(?:Key|Index|Attribute)Error|StopIteration|Empty|DoesNotExist)$/;
const MAX_LOG_LENGTH = 8192;
const BUDGET_MS = 50;

/**
 * `toEnvelope`, with the root cause named if that is a known one. Every level stays as it was said, and a second
 * pass changes nothing. The reporter and the inbox do this to all that they are given.
 *
 * @example
 * const { name, culprit } = rootCause(recognise(error)); // "ConnectionRefused", "db:5432"
 */
export function recognise(thrown: unknown, options: RecogniseOptions = {}): Envelope {
  const envelope = toEnvelope(thrown, options);
  let levels = levelsFromRoot(envelope);
  if (setHandledAside(levels, options)) levels = levelsFromRoot(envelope);
  const [root = envelope] = levels;
  const users = byUsersRules(levels, withSharedRules(options.rules));
  const known = users ?? byCatalogue(levels, options);
  // Once more, as what was added must be masked and must fit.
  return known && addTo(root, known, known === users) ? toEnvelope(envelope, options) : envelope;
}

/** A miss in a cache of connections is not why the server refused one. False if nothing was moved. */
function setHandledAside(levels: Envelope[], options: RecogniseOptions): boolean {
  const handled = levels.findIndex(({ name }) => !EXPECTED.test(name));
  const above = levels[handled];
  if (handled < 1 || !above?.cause || !byCatalogue(levels.slice(handled), options)?.culprit) return false;
  above.suppressed = [above.cause, ...(above.suppressed ?? [])];
  above.cause = null;
  return true;
}

function byUsersRules(levels: Envelope[], rules: CompiledRule[]): Known | undefined {
  const [root] = levels;
  if (rules.length === 0 || (root?.culprit && rules.some((rule) => codeOf(rule) === root.code)))
    return undefined;
  const texts = levels.flatMap(({ name, message }) => [focus(message), focus(`${name}: ${message}`)]);
  // Setting the limit takes several times as long as all the rest.
  const lowered = texts.join("\n").toLowerCase();
  const likely = rules.filter(({ words }) => words?.some((word) => lowered.includes(word)));
  if (likely.length === 0) return undefined;
  try {
    const found = withinHardBudget(BUDGET_MS, () =>
      texts.map((text) => usersRuleFor(text, likely)).find(Boolean),
    );
    return found && knownFacts(found, []);
  } catch (error) {
    if (error instanceof OverBudget) return undefined;
    throw error;
  }
}

function byCatalogue(levels: Envelope[], options: RecogniseOptions): Known | undefined {
  const [root] = levels;
  if (!root || root.guessed || (root.culprit && root.code)) return undefined;
  const logged = levelsInLog(root, options);
  const [inner] = logged;
  if (inner?.culprit) return inner;
  return (inner && knownIn([...logged, ...levels])) ?? knownIn(levels);
}

/** A message of several lines is a log, and so is the output that a command's failure quotes. */
function levelsInLog({ message, excerpt, details }: Envelope, { rules }: RecogniseOptions): Envelope[] {
  const log = excerpt && details?.exitCode !== undefined ? excerpt : message.includes("\n") && message;
  if (!log) return [];
  const found = explain(shorten(log, MAX_LOG_LENGTH), { rules, budgetMs: BUDGET_MS });
  if (failures.is(found, "NoCauseFound") || rootCause(found).guessed) return [];
  return levelsFromRoot(found).map(
    ({ excerpt: _, stack: __, details: { line: ___, ...facts } = {}, ...level }) => ({
      ...level,
      details: facts,
    }),
  );
}

function knownIn([root, ...above]: Envelope[]): Known | undefined {
  if (!root) return undefined;
  const { name, message, code, details } = root;
  const clues = (): Clue[] => [
    { text: focus(`${name}: ${message}`), details },
    ...above.map((level) => ({ text: focus(level.message), details: level.details })),
  ];
  const status = details?.status ?? details?.statusCode;
  // An error object may say it in its type, its code or its status alone.
  const labels = [failures.is(root, "Error") ? "" : name, code, status && `status code ${status}`];
  const texts = [message, labels.filter(Boolean).join(", ")].filter(Boolean);
  const found = readOwnWording(root) ?? lookUp(texts, []) ?? lookUpNamed(texts, clues);
  return found && knownFacts(found, clues());
}

/** Puts the known cause under the root, or into it if it is that cause already. False if there is nothing to add. */
function addTo(root: Envelope, known: Known, isUsers: boolean): boolean {
  const { name, message, code, culprit, hint, fault, retryable, details } = known;
  // One that says whose fault it is, and what to do, needs only its culprit.
  const isExplained = !isUsers && root.hint && root.fault && !root.code;
  const isSame = message
    ? readOwnWording(root)?.rule.name === name
    : root.code === code || (!root.code && (root.name === name || !isUsers));
  // With no culprit to add, a level that has advice of its own knows better.
  if (!culprit && root.hint) return false;
  const named: Envelope = {
    name,
    message: message ?? root.message,
    cause: null,
    phase: null,
    code,
    culprit,
    hint,
    fault,
    retryable,
    details,
  };
  const together = {
    message: isSame ? named.message : root.message,
    details: Object.assign({}, root.details, details),
  };
  Object.assign(root, isSame || isExplained ? Object.assign(named, root, together) : { cause: named });
  return true;
}
