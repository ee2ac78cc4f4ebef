import { type FailureName, failures } from "../failures/table.js";
import { focus } from "../lines/line.js";
import type { Log } from "../lines/log.js";
import { NATIVE } from "./rate.js";
import type { Scored } from "./score.js";
import { givesReason } from "./signals/reason.js";

const UNREACHED: FailureName[] = [
  "DnsUnavailable",
  "HostNotFound",
  "ConnectionRefused",
  "HostUnreachable",
  "ConnectionTimeout",
  "ConnectionReset",
  "CertificateExpired",
  "CertificateUntrusted",
  "ServerUnavailable",
  "AptRepositoryInvalid",
  "PythonSslMissing",
];
// What is met after something else has died, or was never made.
const SYMPTOMS: FailureName[] = [
  "ConnectionRefused",
  "ConnectionReset",
  "HostNotFound",
  "ServerUnavailable",
  "ServerStarting",
  "ServerShuttingDown",
  "ServerConnectionLost",
  "ContainerEngineUnavailable",
  "UnitSetupFailed",
  "UnitTimeout",
  "ReadOnlyFilesystem",
  "PersistenceFailed",
  "SshAuthenticationFailed",
  "CloudCredentialsMissing",
  "PackageNotFound",
  "PackageSignatureRejected",
  "DownloadDenied",
  "HostUnreachable",
  "ApiServerUnavailable",
  "AnsibleContentMissing",
];
const LEFT_BEHIND = /No such file or directory/i;

const REACH = 40;
const BURST = { gap: 6, slack: 0.6 };
const SURE_WEIGHT = 6.5;
const GUESS_WEIGHT = 4;

/** The failure that the best line follows from, where the log shows one. Otherwise that line. */
export function firstCause(log: Log, best: Scored, all: Scored[]): Scored {
  if ((best.kind !== "statement" && best.kind !== "exception") || best.weight >= NATIVE.weight) return best;
  const earlier = all
    .filter(({ index }) => index < best.index && index >= best.index - REACH)
    .filter(({ isVague, isOutlived }) => !isVague && isOutlived === best.isOutlived)
    .sort((a, b) => b.index - a.index || b.weight - a.weight);
  // A package manager that could not reach its index only warns of that, and then finds no package.
  const unreached = isOneOf(best, ["PackageNotFound"]) && earlier.find((one) => isOneOf(one, UNREACHED));
  if (unreached) return { ...unreached, kind: "statement", weight: best.weight };
  const origins = isSymptom(log, best) ? earlier.flatMap((one) => asOrigin(log, one, best, all) ?? []) : [];
  const [origin] = origins.sort((a, b) => b.weight - a.weight);
  if (origin) return origin;
  // A server turns clients away for as long as its own trouble lasts.
  const trouble = best.repeats > 1 && isSymptom(log, best) && all.find((one) => isTrouble(log, one));
  if (trouble) return trouble;
  return best.kind === "statement" && !best.isVague ? firstOfBurst(log, best, earlier) : best;
}

export function isSymptom(log: Log, candidate: Scored): boolean {
  return candidate.known
    ? isOneOf(candidate, SYMPTOMS)
    : LEFT_BEHIND.test(focus(log.at(candidate.index).body));
}

/** Its program ended after it, or it is loud and gives a reason of its own. With one of these alone it is a guess. */
function asOrigin(log: Log, one: Scored, symptom: Scored, all: Scored[]): Scored | undefined {
  const { index, kind, weight, known, repeats } = one;
  if (kind === "doubt" || kind === "announcement" || repeats > 3) return undefined;
  if (known) return isSymptom(log, one) || weight < 5 ? undefined : one;
  const hasReason = givesReason(log.at(index));
  if (!symptom.known) return hasReason && weight >= 5 ? one : undefined;
  const died = all.some(
    (end) => (end.kind === "announcement" || end.isVague) && end.index > index && end.index < symptom.index,
  );
  if (died && hasReason && weight >= 3.5) return one;
  return weight >= (died ? 5 : SURE_WEIGHT) && (died || hasReason)
    ? { ...one, weight: GUESS_WEIGHT }
    : undefined;
}

function isTrouble(log: Log, one: Scored): boolean {
  return one.kind === "statement" && one.score >= SURE_WEIGHT + 0.5 && !isSymptom(log, one);
}

/** Of equally telling errors in a row, the later ones tend to follow from the first. */
function firstOfBurst(log: Log, best: Scored, earlier: Scored[]): Scored {
  let first = best;
  for (const one of earlier.filter((one) => !isSymptom(log, one) || isSymptom(log, best))) {
    const isEqual =
      one.kind === best.kind && one.score >= best.score - BURST.slack && (one.known || !best.known);
    if (isEqual && one.index < first.index && one.index >= first.index - BURST.gap) first = one;
  }
  return first;
}

function isOneOf({ known = "" }: Scored, names: FailureName[]): boolean {
  return failures.is({ name: known }, ...names);
}
