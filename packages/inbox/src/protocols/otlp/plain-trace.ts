// A stacktrace that `explain` does not read: any type's name, Go's frames alone, or a form that nobody knows.
import type { Envelope } from "@failform/error-envelope";
import { levelOf, UNNAMED } from "../exception-level.js";

const MAX_LEVELS = 16;
const MAX_LINES = 50;
const HEADER = /^([A-Za-z_$][\w$.\\]{0,200})(?: \[\w+\])?(?::(?: (.*))?)?$/;
// As the SDK for PHP and Node's loggers write a chain.
const LINK = /\n[Cc]aused by: (?=[A-Za-z_$][\w$.\\]{0,200}(?:: |\n))/;
const FRAME = /^\s+at \S/;
const GO_SOURCE = /^\t(.{1,500}\.(?:go|s):\d+)(?: \+0x\w+)?$/;
const GO_RECORDER = /^(?:go\.opentelemetry\.io\/|runtime\/debug\.)/;

/** `message` is the stated one. It may quote another trace, so nothing in it is a link or a frame. */
export function readPlainTrace(text: string, message = ""): Envelope {
  const at = message.includes("\n") ? text.indexOf(message) : -1;
  const own = at < 0 ? text : text.slice(0, at + message.indexOf("\n")) + text.slice(at + message.length);
  return own
    .replaceAll("\r\n", "\n")
    .split(LINK, MAX_LEVELS)
    .map(readSection)
    .reduceRight((cause, level) => ({ ...level, cause }));
}

function readSection(text: string, depth: number): Envelope {
  const lines = text.split("\n", MAX_LINES * 4);
  const frames = lines.filter((line) => FRAME.test(line));
  const hasHeader = depth > 0 || frames.length > 0 || lines.length === 1;
  const [, name = UNNAMED, message] = (hasHeader && HEADER.exec(lines[0] ?? "")) || [];
  const known = frames.length > 0 ? frames : goFrames(lines);
  const kept = known.length > 0 || depth > 0 ? known : lines;
  return { ...levelOf(name, message), stack: kept.slice(0, MAX_LINES).join("\n") || undefined };
}

/** Each is a call, and its place on the next line. */
function goFrames(lines: string[]): string[] {
  return lines.flatMap((line, index) => {
    const place = GO_SOURCE.exec(line)?.[1];
    const call = place && lines[index - 1]?.replace(/\([^()]*\)$/, "");
    return call && !GO_RECORDER.test(call) ? `    at ${call} (${place})` : [];
  });
}
