import { shorten } from "@failform/error-envelope/text";
import type { JSX } from "preact";
import { counted } from "../format.js";
import type { Frame } from "../frames.js";
import type { ShownStack } from "../stacks.js";
import { More } from "./status.js";
import { LongText, Name } from "./text.js";

const SHOWN_FRAMES = 10;
const SHOWN_CHARACTERS = 200;

interface StackProps {
  stack: ShownStack;
  /** It stands under another level than its own, and so says whose it is. */
  isBorrowed?: boolean;
}

/** The frames that matter, and the whole text one click away. */
export function StackTrace({ stack, isBorrowed }: StackProps): JSX.Element {
  const { level, lines, frames, first, isInnermostLast } = stack;
  const title = first[0]?.isOwn ? "In the app's own code" : "Top of the stack";
  const heading = (text: string): JSX.Element => (
    <p class="level-head">
      <span class="role">{text}</span>
      {isBorrowed && (
        <span class="quiet small">
          from <Name text={level.name} />, which this caused
        </span>
      )}
    </p>
  );
  if (frames.length === 0) {
    return (
      <div class="stack-trace">
        {heading("Stack")}
        <LongText class="excerpt" text={level.stack ?? ""} />
      </div>
    );
  }
  return (
    <div class="stack-trace">
      {first.length > 0 && (
        <>
          {heading(title)}
          <ol class="frames" aria-label={title}>
            {first.slice(0, SHOWN_FRAMES).map((frame, index) => (
              <FrameRow key={index} frame={frame} />
            ))}
          </ol>
          <More total={first.length} shown={SHOWN_FRAMES} partial={false} />
        </>
      )}
      <details>
        <summary>
          Whole stack: {counted(frames.length, "frame")}
          {!frames.some(({ isOwn }) => isOwn) && ", none the app's own"}
          {isInnermostLast && ", innermost last"}
        </summary>
        <div class="excerpt whole-stack">
          {lines.map(({ text, kind }, index) => (
            <div key={index} class={kind}>
              {text}
            </div>
          ))}
        </div>
      </details>
    </div>
  );
}

function FrameRow({ frame }: { frame: Frame }): JSX.Element {
  const place = shorten(frame.place, SHOWN_CHARACTERS);
  const fileAt = place.search(/[^/\\]*$/);
  return (
    <li class={frame.isOwn ? "own" : "foreign"}>
      <span class="function">{shorten(frame.name, SHOWN_CHARACTERS) || "(anonymous)"}</span>
      <span>
        <span class="quiet">{place.slice(0, fileAt)}</span>
        <span class="file">{place.slice(fileAt)}</span>
      </span>
      {frame.source && <span class="source quiet">{shorten(frame.source, SHOWN_CHARACTERS)}</span>}
    </li>
  );
}
