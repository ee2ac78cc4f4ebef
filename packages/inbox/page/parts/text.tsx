import { shorten } from "@failform/error-envelope/text";
import type { JSX } from "preact";
import { useState } from "preact/hooks";

const FOLD_AT = 700;
const FOLD_LINES = 12;
const RUNBOOK = /^(See the runbook: )(\S{1,2000})$/;

/** A long text shows its head and its tail, where the cause tends to be, until it is unfolded. */
export function LongText({ text, class: kind }: { text: string; class: string }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const lines = text.trimEnd().split("\n");
  const ends = lines.length > FOLD_LINES ? [...lines.slice(0, 4), "…", ...lines.slice(-6)] : lines;
  const folded = shorten(ends.join("\n"), kind === "excerpt" ? 2 * FOLD_AT : FOLD_AT);
  const isLong = folded !== text.trimEnd();
  return (
    <>
      <p class={isLong ? `${kind} long` : kind}>{isOpen ? text : folded}</p>
      {isLong && (
        <button type="button" class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show less" : `Show all ${text.length.toLocaleString()} characters`}
        </button>
      )}
    </>
  );
}

export function Name({ text }: { text: string }): JSX.Element {
  return <span class="name">{shorten(text, 80)}</span>;
}

export function Hint({ text }: { text: string }): JSX.Element {
  const [, words, url] = RUNBOOK.exec(text) ?? [];
  return (
    <div class="hint">
      <strong>What to try</strong>
      {url ? (
        <p class="advice">
          {words}
          <Outward url={url} pathLength={100} />
        </p>
      ) : (
        <LongText class="advice" text={text} />
      )}
    </div>
  );
}

/** Any sender may have written it, so it is a link only if it is a web address that shows where it leads. */
export function Outward({ url, pathLength = Infinity }: { url: string; pathLength?: number }): JSX.Element {
  const [, site, path = ""] = /^(https?:\/\/[^\s/\\@]+)(\/\S*)?$/i.exec(url) ?? [];
  if (!site) return <>{url}</>;
  return (
    <a href={url} title={url} target="_blank" rel="noreferrer">
      {site + shorten(path, pathLength)}
    </a>
  );
}

/** Browsers offer the clipboard only on HTTPS and loopback. */
export function CopyButton({ label, text }: { label: string; text: () => string }): JSX.Element | null {
  const [outcome, setOutcome] = useState<string>();
  if (!navigator.clipboard) return null;
  async function copy(): Promise<void> {
    setOutcome(
      await navigator.clipboard.writeText(text()).then(
        () => "Copied",
        () => "Could not copy",
      ),
    );
    setTimeout(() => setOutcome(undefined), 2000);
  }
  return (
    <button type="button" class="button" aria-live="polite" onClick={copy}>
      {outcome ?? label}
    </button>
  );
}
