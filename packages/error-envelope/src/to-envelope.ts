import { attempt } from "./capture/access.js";
import { LevelWriter } from "./capture/level.js";
import { captureTree, startWalk } from "./capture/tree.js";
import { type Envelope, MAX_DEPTH } from "./envelope.js";
import type { FailureName } from "./failures/table.js";
import { finderOf } from "./mask/sanitize.js";
import { shrink } from "./shrink/shrink.js";

/** How `toEnvelope` masks and bounds. */
export interface EnvelopeOptions {
  /** Fills a missing top-level phase. */
  phase?: string | null;
  /** Values to mask, also when encoded. One under 6 characters is masked as a word of its own. */
  secrets?: Iterable<string>;
  /** `false` leaves stacks out. */
  stack?: boolean;
  /** The most bytes that the envelope takes as JSON: 16 KiB by default, and from 512 bytes to 64 MiB. */
  maxBytes?: number;
}

const BYTES = { least: 512, usual: 16_384, most: 2 ** 26 };
// As JSON in UTF-8, once control characters are gone.
const MAX_BYTES_PER_CHARACTER = 3;
const MAX_PASSES = 9;

/**
 * Turns anything at all into a clean, masked, bounded envelope. Never throws, and changes nothing.
 *
 * @example
 * try {
 *   await deploy(password);
 * } catch (error) {
 *   const envelope = toEnvelope(error, { phase: "deploy", secrets: [password] });
 *   await writeFile("failure.json", JSON.stringify(envelope));
 * }
 */
export function toEnvelope(thrown: unknown, options?: EnvelopeOptions): Envelope {
  const envelope = attempt(() => convert(thrown, options ?? {}, 1));
  const name = "NonError" satisfies FailureName;
  return envelope ?? { name, message: "a value that cannot be read", cause: null, phase: null };
}

/**
 * An envelope of at most `maxBytes` as JSON, with the same top and root cause. `omitted` says what was cut.
 *
 * @example
 * await writeFile("/dev/termination-log", JSON.stringify(fit(envelope, 4096)));
 */
export function fit(envelope: Envelope | Error, maxBytes: number): Envelope {
  return toEnvelope(envelope, { maxBytes });
}

function convert(thrown: unknown, options: EnvelopeOptions, pass: number): Envelope {
  const maxBytes = boundedSize(options.maxBytes ?? BYTES.usual);
  const writer = new LevelWriter(finderOf(options.secrets), maxBytes, options.stack !== false);
  const envelope = captureTree(thrown, MAX_DEPTH, startWalk(writer, maxBytes));
  envelope.phase ??= writer.label(options.phase) ?? null;
  if (writer.characters * MAX_BYTES_PER_CHARACTER <= maxBytes) return envelope;
  const fitted = shrink(envelope, maxBytes);
  if (fitted === envelope || pass === MAX_PASSES) return fitted;
  // A cut can make text look like a secret. Settle that now, so that a second call changes nothing.
  return convert(fitted, options, pass + 1);
}

function boundedSize(bytes: number): number {
  const bounded = Math.min(Math.max(bytes, BYTES.least), BYTES.most);
  return Number.isNaN(bounded) ? BYTES.usual : bounded;
}
