import { attempt } from "./capture/access.js";
import { LevelWriter } from "./capture/level.js";
import { captureTree } from "./capture/tree.js";
import { type Envelope, MAX_DEPTH } from "./envelope.js";
import { maskerOf } from "./mask/sanitize.js";
import { shrink } from "./shrink.js";

export interface EnvelopeOptions {
  /** Fills a missing top-level phase. */
  phase?: string | null;
  /** Values to mask, also when encoded. One under 6 characters is masked as a word of its own. */
  secrets?: Iterable<string>;
  /** `false` leaves stacks out. */
  stack?: boolean;
  /** The most bytes that the envelope takes as JSON: 16 KiB by default, and 512 at least. */
  maxBytes?: number;
}

/** Turns anything at all into a clean, masked, bounded envelope. Never throws, and changes nothing. */
export function toEnvelope(thrown: unknown, options?: EnvelopeOptions): Envelope {
  return (
    attempt(() => convert(thrown, options ?? {}, 8)) ?? {
      name: "NonError",
      message: "a value that cannot be read",
      cause: null,
      phase: null,
    }
  );
}

/** A smaller envelope that keeps the top and the root cause. */
export function fit(envelope: Envelope | Error, maxBytes: number): Envelope {
  return toEnvelope(envelope, { maxBytes });
}

function convert(thrown: unknown, options: EnvelopeOptions, passes: number): Envelope {
  const maxBytes = Math.min(Math.max(options.maxBytes ?? 16_384, 512), 2 ** 26) || 16_384;
  // Cutting details down to what fits takes far longer than not reading them.
  const maxFields = 2000 + (maxBytes >> 6);
  const writer = new LevelWriter(maxFields, maskerOf(options.secrets), maxBytes, options.stack !== false);
  const walk = { writer, above: new Set(), spareLevels: Math.min(maxBytes / 40, 5000), spareLinks: 200_000 };
  const envelope = captureTree(thrown, MAX_DEPTH, walk);
  envelope.phase ??= writer.label(options.phase) ?? null;
  // No clean character takes more than three bytes as JSON.
  if (writer.characters * 3 <= maxBytes) return envelope;
  const fitted = shrink(envelope, maxBytes);
  // A cut can make text look like a secret. Settle that now, so that a second pass changes nothing.
  return fitted === envelope || passes === 0 ? fitted : convert(fitted, { ...options, maxBytes }, passes - 1);
}
