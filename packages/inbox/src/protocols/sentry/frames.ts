import type { Envelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import { field } from "@failform/runtime/json";
import { isObject } from "../../ingest/incoming.js";
import { listOf, textOf } from "../../ingest/json.js";

type Frame = Record<string, unknown>;

const MAX_FRAMES = 100;
const MAX_PART_LENGTH = 1000;
// A longer line is minified code.
const MAX_SOURCE_LENGTH = 200;
const UNNAMED = ["?", "<anonymous>", "<unknown>"];
const UNNAMED_METHOD = /\.\?$/;
// An inline script's file is the page's address, whose query may be personal.
const UP_TO_QUERY = /^https?:[^?#]*/;

/** Frames as their language prints them, innermost first, and the line of the app's own code that failed. */
export function evidenceOf(stacktrace: unknown, platform: unknown): Pick<Envelope, "stack" | "excerpt"> {
  const frames = listOf(field(stacktrace, "frames") ?? stacktrace)
    .slice(-MAX_FRAMES)
    .filter(isObject)
    .reverse();
  if (frames.length === 0) return {};
  const own = frames.find((frame) => frame.in_app === true);
  // An SDK that was not told which code is the app's may call none of it so.
  const lines = frames.map(
    (frame) => `    ${wordFrame(frame, platform, own !== undefined && frame.in_app === false)}`,
  );
  const source = textOf(own?.context_line)?.trim();
  return {
    stack: lines.join("\n"),
    excerpt: source && source.length <= MAX_SOURCE_LENGTH ? source : undefined,
  };
}

/** `via` marks a frame that is not the app's own. */
function wordFrame(frame: Frame, platform: unknown, isForeign: boolean): string {
  const [name, module] = [partOf(frame.function), partOf(frame.module)];
  const path = partOf(frame.abs_path) ?? partOf(frame.filename);
  const file =
    UP_TO_QUERY.exec(path ?? "")?.[0] ?? path ?? module ?? partOf(frame.instruction_addr) ?? "unknown";
  const [line, column] = [frame.lineno, frame.colno].map((number) =>
    Number.isInteger(number) ? `${number}` : "",
  );
  if (platform === "python")
    return `${isForeign ? "via " : ""}File "${file}", line ${line || 0}, in ${name ?? "?"}`;
  const word = isForeign ? "via" : "at";
  const place = [file, line, line && column].filter(Boolean).join(":");
  if (!name || UNNAMED.includes(name)) return `${word} ${place}`;
  if (platform === "java") return `${word} ${qualified(module, name)}(${place})`;
  return `${word} ${platform === "go" ? qualified(module, name) : name.replace(UNNAMED_METHOD, ".<anonymous>")} (${place})`;
}

function qualified(module: string | undefined, name: string): string {
  return module ? `${module}.${name}` : name;
}

function partOf(value: unknown): string | undefined {
  const text = textOf(value);
  return text && shorten(text, MAX_PART_LENGTH).replaceAll("\n", " ");
}
