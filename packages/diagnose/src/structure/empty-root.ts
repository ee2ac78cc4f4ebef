import type { Finding } from "../finding/finding.js";

// Other types say something even with no message, as NullPointerException does.
const ANY_FAILURE =
  /^(?:java\.lang\.|System\.)?(?:(?:Runtime|Application)?Exception|RuntimeError|Throwable|StopIteration)$/;
const NO_MESSAGE = /^(?:null|None|Exception of type '\S+' was thrown\.|)$/;
// The AWS SDK for .NET reads the service's answer out of this one, and throws that above it.
const CARRIER = "Amazon.Runtime.Internal.HttpErrorResponseException";

/** Exceptions, outermost first. Innermost ones that say nothing are set beside the last that says something. */
export function withoutEmptyRoot(levels: Finding[]): Finding[] {
  const carrier = levels.findIndex(({ name }) => name === CARRIER);
  const at = carrier > 0 ? carrier - 1 : levels.findLastIndex((level) => !saysNothing(level));
  const root = levels[at];
  if (!root || at === levels.length - 1 || !hasMessage(root)) return levels;
  return [
    ...levels.slice(0, at),
    { ...root, suppressed: [...levels.slice(at + 1), ...(root.suppressed ?? [])] },
  ];
}

function saysNothing(level: Finding): boolean {
  return ANY_FAILURE.test(level.name ?? "") && !hasMessage(level) && !level.errors && !level.suppressed;
}

function hasMessage({ name, message }: Finding): boolean {
  return message !== name && !NO_MESSAGE.test(message);
}
