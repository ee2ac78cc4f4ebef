import { type Envelope, FIELDS, noteOmitted, type TextField } from "../envelope.js";
import type { FailureName } from "../failures/table.js";
import type { SecretFinder } from "../mask/finder.js";
import { sanitizeWith } from "../mask/sanitize.js";
import { clean } from "../text/clean.js";
import { shorten } from "../text/shorten.js";
import { type Bag, get, isList, isObject, isPlain, keysOf } from "./access.js";
import { copyData, copyFields, isTransport } from "./data.js";
import { type Facts, framesOf } from "./facts.js";
import { phaseOf } from "./phase.js";

const MIN_FIELDS = 20;
// The most that JSON adds to a level, to a text and to a count in `omitted`, in characters.
const OVERHEAD = { level: 140, text: 20, count: 60 };
// How deep objects are copied: as a text, as details, and as a field of a later version.
const DEPTH = { text: 4, details: 2, unknownField: 8 };
const FIELD_NAME = /^[a-z]\w{0,30}$/i;

/** Turns facts into clean, masked fields, and keeps count of how much that has come to. */
export class LevelWriter {
  /** At least the characters that the levels written so far take as JSON. */
  characters = 0;
  /** How many more values may be read. */
  steps = 20_000;
  /** How many more details, and fields that are not ours, may be read. */
  private spareFields: number;

  constructor(
    private readonly finder: SecretFinder | undefined,
    private readonly maxLength: number,
    private readonly withStack: boolean,
  ) {
    // Cutting details down to what fits takes far longer than not reading them.
    this.spareFields = 2000 + Math.floor(maxLength / 64);
  }

  /** The envelope of one level, without the levels that it links to. */
  write(facts: Facts): Envelope {
    const { source, code, retryable, excerptLine } = facts;
    // One wide level must not cost the others all their details.
    this.steps = Math.max(this.steps, MIN_FIELDS);
    this.spareFields = Math.max(this.spareFields, MIN_FIELDS);
    const envelope: Envelope = {
      name: this.label(facts.name) ?? ("Error" satisfies FailureName),
      message: "",
      cause: null,
      phase: this.label(facts.phase) ?? this.label(source && phaseOf(source)) ?? null,
    };
    this.characters += OVERHEAD.level;
    this.copyOmitted(envelope, facts.omitted);
    this.setText(envelope, "message", facts.message);
    if (code && !isObject(code)) this.setText(envelope, "code", code);
    if (typeof retryable === "boolean") envelope.retryable = retryable;
    const fault = this.label(facts.fault);
    if (fault) envelope.fault = fault;
    this.setText(envelope, "hint", facts.hint);
    if (facts.guessed === true) envelope.guessed = true;
    this.setText(envelope, "culprit", facts.culprit);
    this.setText(envelope, "groupKey", facts.groupKey);
    if (facts.isEnvelope) this.copyDetailsAndUnknownFields(envelope, facts);
    else this.setDetails(envelope, this.ownProperties(envelope, facts.own), facts.details);
    this.setText(envelope, "excerpt", facts.excerpt);
    const isWhole = envelope.excerpt && !envelope.omitted?.excerpt;
    if (isWhole && typeof excerptLine === "number" && excerptLine >= 1 && excerptLine < 1000)
      envelope.excerptLine = Math.floor(excerptLine);
    if (this.withStack) this.setText(envelope, "stack", framesOf(facts));
    return envelope;
  }

  text(raw: string): string {
    const text = this.sanitize(raw);
    this.characters += text.length + OVERHEAD.text;
    return text;
  }

  private sanitize(raw: string): string {
    const window = 2 ** 17 + 2 * this.maxLength;
    if (raw.length <= 2 * window) return sanitizeWith(raw, this.finder);
    // Mask far more of each end than can be kept, so that no secret is split where it would show.
    const head = this.sanitize(raw.slice(0, window));
    const tail = this.sanitize(raw.slice(-window));
    return this.sanitize(`${head.slice(0, head.length / 2)} … ${tail.slice(tail.length / 2)}`);
  }

  /** Code matches on these, so they are never masked. */
  label(value: unknown): string | undefined {
    if (typeof value !== "string") return undefined;
    const label = clean(shorten(value, this.maxLength));
    this.characters += label.length;
    return label.trim() ? label : undefined;
  }

  private setText(envelope: Envelope, field: TextField, value: unknown): void {
    if (value === undefined || value === null) return;
    const data = typeof value === "string" ? value : copyData(value, this, DEPTH.text, isTransport);
    const raw = typeof data === "string" ? data : (JSON.stringify(data) ?? "");
    const whole = this.text(raw);
    if (!whole.trim()) return;
    envelope[field] = shorten(whole, this.maxLength);
    if (whole.length > this.maxLength) noteOmitted(envelope, field, raw.length - this.maxLength);
  }

  /** An error's other properties, which become details. */
  private ownProperties(envelope: Envelope, own: unknown): Bag {
    // Validators keep a map of fields under `errors`, which is a detail and not a list of members.
    const keys = keysOf(own).filter((key) =>
      key === "errors" ? !isList(get(own, key)) : !FIELDS.includes(key),
    );
    return copyFields(own, this.ration(envelope, "details", keys), this, DEPTH.details, isTransport);
  }

  /** An envelope's other fields are those of a later version, and stay where they are. */
  private copyDetailsAndUnknownFields(envelope: Envelope, { own, details }: Facts): void {
    const keys = keysOf(own).filter((key) => !FIELDS.includes(key));
    const unknown = copyFields(own, this.ration(envelope, "fields", keys), this, DEPTH.unknownField);
    this.setDetails(envelope, {}, details);
    if (keys.length === 0) return;
    // Cleaning may have turned a key into one of ours.
    for (const key of FIELDS) delete unknown[key];
    Object.assign(envelope, unknown);
    this.characters += JSON.stringify(unknown).length;
  }

  private setDetails(envelope: Envelope, fields: Bag, given: unknown): void {
    if (given !== undefined && given !== null) {
      const declared = isPlain(given) ? given : { details: given };
      const keys = this.ration(envelope, "details", keysOf(declared));
      Object.assign(fields, copyFields(declared, keys, this, DEPTH.details, isTransport));
    }
    for (const key of Object.keys(fields)) {
      const value = fields[key];
      const isFlat = value === null || typeof value === "number" || typeof value === "boolean";
      envelope.details ??= {};
      envelope.details[key] = isFlat || typeof value === "string" ? value : this.text(JSON.stringify(value));
    }
  }

  /** The first of the keys, as many as may still be read. The others are counted as omitted. */
  private ration(envelope: Envelope, field: "details" | "fields", keys: string[]): string[] {
    const kept = keys.slice(0, Math.max(Math.min(this.spareFields, this.steps), 0));
    this.spareFields -= kept.length;
    noteOmitted(envelope, field, keys.length - kept.length);
    return kept;
  }

  private copyOmitted(envelope: Envelope, omitted: unknown): void {
    if (!omitted) return;
    for (const key of keysOf(omitted).slice(0, 50)) {
      const count = get(omitted, key);
      const isField = FIELD_NAME.test(key) && !(key in Object.prototype);
      if (isField && typeof count === "number" && count < 2 ** 50) {
        noteOmitted(envelope, key, Math.floor(count));
        this.characters += OVERHEAD.count;
      }
    }
  }
}
