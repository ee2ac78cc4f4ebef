import { type Envelope, fingerprint } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import { lookUp, lookUpNamed } from "../catalogue/look-up.js";
import type { CompiledRule } from "../catalogue/rule.js";
import type { Clue } from "../culprit/clue.js";
import { type FailureName, failures } from "../failures/table.js";
import { chain, type Finding } from "../finding/finding.js";
import { prune } from "../finding/prune.js";
import { withRoot } from "../levels.js";
import { FOCUS_LENGTH, focus } from "../lines/line.js";
import type { Log } from "../lines/log.js";
import { unwrap } from "../structure/wrapped.js";
import { clip } from "./clip.js";
import { excerptAt } from "./excerpt.js";
import { asGuess, onlyGrouping } from "./guess.js";
import { type Known, knownFacts } from "./known.js";
import { outlookOf } from "./outlook.js";

const UNNAMED: FailureName = "Error";
const ROOT_LENGTH = 300;
const TOP_LENGTH = 70;
const LEVEL_LENGTH = 600;
const PARTIAL = "Only a part of this trace could be read, so its root cause may be missing.";
// Where Docker and podman name the image, and where wget and an older libpq name the server.
const NAMES_TARGET = /^(?:Trying to pull|Unable to find image|.*: Pulling from|Connecting to) /;
const OLD_LIBPQ = /^Is the server running on host (?:\S+ )?["(]([\w.-]+)[")] and accepting .* port (\d+)/;

interface Context {
  log: Log;
  rules: CompiledRule[];
  /** The line that the answer was found at, for levels that do not know their own. */
  index: number;
  /** The levels above, nearest first. */
  above: Clue[];
  /** Only the root cause gets an excerpt. */
  isRootPath: boolean;
  /** A guess is given in the log's own words. */
  isGuess: boolean;
  /** An assertion's words are about the code under test, and a test may be flaky whatever they are. */
  isTest: boolean;
}

/** Turns what was read into an envelope: known causes are named, and each leaf is cut to one readable line. */
export function envelopeOf(finding: Finding, log: Log, rules: CompiledRule[]): Envelope {
  const { guess } = finding;
  const isTest = failures.is(finding, "TestFailed");
  const context = { log, rules, index: 0, above: [], isRootPath: true, isGuess: guess !== undefined, isTest };
  const envelope = convert(finding, context);
  if (!guess) return envelope;
  const nextBest = guess.nextBest && convert(guess.nextBest, { ...context, isRootPath: false });
  return asGuess(envelope, nextBest);
}

function convert(finding: Finding, outer: Context): Envelope {
  if (finding.envelope) return finding.envelope;
  const message = oneLine(finding.message);
  const context = { ...outer, index: finding.index ?? outer.index };
  if (finding.verdict) return placed(finding.verdict, context);
  const below = { ...context, above: [{ text: focus(message), details: finding.details }, ...outer.above] };
  const aside = (other: Finding): Envelope => convert(other, { ...context, above: [], isRootPath: false });
  const { cause, errors, suppressed, possibleCause } = finding;
  const envelope =
    cause || errors?.length
      ? levelOf(finding, clip(message, LEVEL_LENGTH))
      : leaf({ ...finding, message }, context);
  if (cause) envelope.cause = convert(cause, below);
  if (errors?.length)
    envelope.errors = errors.map((member, at) =>
      convert(member, { ...below, isRootPath: below.isRootPath && !cause && at === 0 }),
    );
  return {
    ...envelope,
    suppressed: suppressed?.map(aside),
    possibleCause: possibleCause && aside(possibleCause),
  };
}

function placed(verdict: Envelope, { log, index, isRootPath }: Context): Envelope {
  return withRoot(verdict, (root) => {
    const whole = oneLine(root.message);
    const said = fitted({ ...root, message: whole }, root !== verdict, lookUp([whole], [])?.match[0]);
    return {
      ...root,
      // Cut, its words would make another cause than they do in a live cluster.
      ...(said.message !== whole && { ...said, groupKey: fingerprint(verdict) }),
      details: { ...root.details, line: log.numberOf(index) },
      ...(isRootPath && excerptAt(log, index)),
    };
  });
}

function leaf(finding: Finding, context: Context): Envelope {
  const { message } = finding;
  // That name says nothing, and gives way to the catalogue's.
  const name = failures.is(finding, UNNAMED) ? undefined : finding.name;
  const texts = name ? [message, `${name}: ${focus(message)}`] : [message];
  const clues = (): Clue[] => [
    { text: focus(texts.at(-1) ?? ""), details: finding.details },
    ...context.above,
    ...linesNamingTarget(context).map((text) => ({ text })),
  ];
  const inFull = finding.inFull ? [finding.inFull] : [];
  const found = lookUp(texts, context.rules) ?? lookUp(inFull.map(oneLine), []) ?? lookUpNamed(texts, clues);
  const facts = found && knownFacts(found, clues());
  const known = context.isGuess ? onlyGrouping(context.isRootPath ? facts : undefined) : facts;
  const words = found?.match[0];
  const causeAt = words === undefined ? undefined : message.indexOf(words);
  // Above our own wording the tool's stays in one piece, so that a summary has both.
  const isKeptWhole = found?.from === "pulls" || known?.message !== undefined;
  const parts = finding.mayWrap ? unwrap(message, causeAt, isKeptWhole) : [{ message }];
  const advice = finding.advice ?? (context.isTest ? {} : outlookOf(focus(texts.at(-1) ?? "")));
  const levels = parts.map(
    (part, at): Finding => ({
      ...(at === 0
        ? { ...finding, ...part, name: name ?? part.name, code: finding.code ?? part.code }
        : part),
      advice,
    }),
  );
  if (known?.message) levels.push({ name: known.name, message: known.message });

  const inChain = { ...context, above: levels.length > 1 ? [{ text: message }] : context.above };
  const wrap = (level: Finding): Envelope =>
    level.cause
      ? { ...levelOf(level, clip(level.message, LEVEL_LENGTH, words)), cause: wrap(level.cause) }
      : root(level, inChain, words, known);
  return wrap(prune(chain(levels, finding.isPartial) ?? finding));
}

function root(
  finding: Finding,
  { log, index, isRootPath, above }: Context,
  words = "",
  known?: Known,
): Envelope {
  const name = finding.name ?? known?.name;
  const { message, omitted } = fitted({ ...finding, name }, above.length > 0, words);
  return {
    ...(known ?? finding.advice),
    ...levelOf({ ...finding, name, code: known?.code ?? finding.code }, message),
    ...(finding.isPartial && { hint: `${PARTIAL} ${known?.hint ?? ""}`.trim() }),
    details: { ...finding.details, ...known?.details, line: log.numberOf(index) },
    ...(isRootPath && excerptAt(log, index)),
    omitted,
  };
}

type Words = Pick<Finding, "name" | "message" | "omitted">;

/** A long message is cut to what a summary has room for, which would otherwise cut it again, blindly. */
function fitted(
  { name = "", message: whole, omitted }: Words,
  hasTop: boolean,
  cause = "",
): Omit<Words, "name"> {
  const beside = (hasTop ? TOP_LENGTH : 0) + Math.min(name.length + 2, TOP_LENGTH);
  const message = clip(whole, ROOT_LENGTH - beside, cause);
  if (message === whole) return { message, omitted };
  return { message, omitted: { ...omitted, message: whole.length - message.length } };
}

function levelOf(
  { name = UNNAMED, phase, code, stack, details, omitted }: Finding,
  message: string,
): Envelope {
  return { name, message: message || name, cause: null, phase: phase ?? null, code, stack, details, omitted };
}

function linesNamingTarget({ log, index }: Context): string[] {
  const at = log.find(index - 1, index - 8, ({ body }) => NAMES_TARGET.test(body.slice(0, 300)));
  const below = [1, 2].map((offset) => log.at(index + offset).body.slice(0, 300)).join(" ");
  const [, host, port] = OLD_LIBPQ.exec(below) ?? [];
  if (host) return [`connection to ${host}:${port}`];
  return at === undefined ? [] : [log.at(at).body.slice(0, FOCUS_LENGTH)];
}

function oneLine(text: string): string {
  return sanitize(focus(text, 2 ** 15))
    .replace(/\s+/g, " ")
    .trim();
}
