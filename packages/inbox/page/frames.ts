// Reads the text of a stack, in any language's form.
import { isFrame, ownerOfFrame } from "@failform/error-envelope/text";

export interface StackLine {
  /** As it was sent. */
  text: string;
  kind: "own" | "foreign" | "text";
}

export interface Frame {
  name: string;
  /** Such as `/app/orders.js:3:9`. This or the name may be empty. */
  place: string;
  /** The line of source, which Python prints. */
  source?: string;
  isOwn: boolean;
}

export interface Stack {
  lines: StackLine[];
  isInnermostLast: boolean;
  /** Innermost first, whatever the order of the lines. */
  frames: Frame[];
}

// In place of `at`, for a frame that its sender knows is not the app's own.
const VIA = /^\s*via /;
const PYTHON = /^\s*(?:via )?File "/;
const MAX_READ_LENGTH = 1000;

const FORMS = Object.values({
  python: /^(?:via )?File "(?<file>.+)", line (?<line>\d+)(?:, in (?<name>.+))?$/,
  ruby: /^(?:at |via |from )?(?<file>.+?):(?<line>\d+):in [`']?(?<name>.+?)'?$/,
  php: /^#\d+ (?<file>.+?)\((?<line>\d+)\): (?<name>.+)$/,
  dotnet: /^(?:at|via) (?<name>.+?\)) in (?<file>.+):line (?<line>\d+)$/,
  v8OrGo: /^(?:at|via) (?<name>.+?) \((?<file>.+)\)$/,
  java: /^(?:at|via) (?<name>[^\s(]+)\((?<file>[\w$-]+\.\w+(?::\d+)?)\)(?: ~?\[.*\])?$/,
  firefox: /^(?:via )?(?<name>[^\s@:]*)@(?<file>\w[\w+-]*:\S+:\d+)$/,
  nameless: /^(?:at|via) (?:async )?(?<file>.+:\d+)$/,
  placeless: /^(?:at|via|#\d+) (?<name>.+)$/,
});

export function readStack(stack: string): Stack {
  const lines = stack
    .trimEnd()
    .split(/\r?\n/)
    .map((text) => ({ text, kind: kindOf(text) }));
  const firstFrame = lines.find(({ kind }) => kind !== "text");
  // Python itself prints the innermost last, and a line of source under each.
  const isInnermostLast = PYTHON.test(firstFrame?.text ?? "") && lines.some(isPrintedByPython);
  const frames = lines.flatMap(({ text, kind }, index) =>
    kind === "text"
      ? []
      : {
          ...partsOf(text.trim()),
          source: isInnermostLast ? sourceOf(text, lines[index + 1]) : undefined,
          isOwn: kind === "own",
        },
  );
  return { lines, isInnermostLast, frames: isInnermostLast ? frames.reverse() : frames };
}

function kindOf(text: string): StackLine["kind"] {
  if (VIA.test(text)) return "foreign";
  if (!isFrame(text)) return "text";
  return ownerOfFrame(text) === "app" ? "own" : "foreign";
}

/** A frame that was cut, or is too long to read, says nothing of the order. */
function isPrintedByPython({ text, kind }: StackLine): boolean {
  return kind === "text" && text.trim() !== "" && !PYTHON.test(text) && !text.includes(" … ");
}

function partsOf(text: string): Pick<Frame, "name" | "place"> {
  for (const form of text.length > MAX_READ_LENGTH ? [] : FORMS) {
    const parts = form.exec(text)?.groups;
    if (parts) return { name: parts.name ?? "", place: [parts.file, parts.line].filter(Boolean).join(":") };
  }
  return { name: text, place: "" };
}

function sourceOf(frame: string, below: StackLine | undefined): string | undefined {
  const isSource = below?.kind === "text" && below.text.search(/\S/) > frame.search(/\S/);
  return isSource ? below.text.trim() : undefined;
}
