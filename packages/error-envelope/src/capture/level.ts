import { type Envelope, FIELDS, noteOmitted } from "../envelope.js";
import type { Masker } from "../mask/masker.js";
import { scrub } from "../mask/sanitize.js";
import { phaseOf } from "../phase.js";
import { clean } from "../text/clean.js";
import { shorten } from "../text/shorten.js";
import { get, isList, isObject, isPlain, keysOf } from "./access.js";
import { copyData, copyFields, isTransport } from "./data.js";
import { type Facts, framesOf } from "./facts.js";

const MIN_FIELDS = 20;

/** Turns facts into clean, masked fields, and keeps count of how much that has come to. */
export class LevelWriter {
  /** At least the characters that the levels written so far take as JSON. */
  characters = 0;
  steps = 20_000;

  constructor(
    /** How many more details, and fields that are not ours, may be read. */
    private spareFields: number,
    private readonly masker: Masker,
    private readonly maxLength: number,
    private readonly withStack: boolean,
  ) {}

  /** The envelope of one level, without the levels that it links to. */
  write(facts: Facts): Envelope {
    const { source, code, retryable } = facts;
    // One wide level must not cost the others all their details.
    this.steps = Math.max(this.steps, MIN_FIELDS);
    this.spareFields = Math.max(this.spareFields, MIN_FIELDS);
    const envelope: Envelope = {
      name: this.label(facts.name) ?? "Error",
      message: "",
      cause: null,
      phase: this.label(facts.phase) ?? this.label(source && phaseOf(source)) ?? null,
    };
    this.characters += 100;
    this.copyOmitted(envelope, facts.omitted);
    this.setText(envelope, "message", facts.message);
    if (code && !isObject(code)) this.setText(envelope, "code", code);
    if (typeof retryable === "boolean") envelope.retryable = retryable;
    const fault = this.label(facts.fault);
    if (fault) envelope.fault = fault;
    this.setText(envelope, "hint", facts.hint);
    this.setOtherFields(envelope, facts);
    this.setText(envelope, "excerpt", facts.excerpt);
    if (this.withStack) this.setText(envelope, "stack", framesOf(facts));
    return envelope;
  }

  text(raw: string): string {
    const text = this.sanitize(raw);
    this.characters += text.length + 20;
    return text;
  }

  private sanitize(raw: string): string {
    const window = 2 ** 17 + 2 * this.maxLength;
    if (raw.length <= 2 * window) return scrub(raw, this.masker);
    // Mask far more of each end than can be kept, so that no secret is split where it would show.
    const head = this.sanitize(raw.slice(0, window));
    const tail = this.sanitize(raw.slice(-window));
    return this.sanitize(`${head.slice(0, head.length >> 1)} … ${tail.slice(tail.length >> 1)}`);
  }

  /** Code matches on these, so they are never masked. */
  label(value: unknown): string | undefined {
    if (typeof value !== "string") return undefined;
    const label = clean(shorten(value, this.maxLength));
    this.characters += label.length;
    return label.trim() ? label : undefined;
  }

  private setText(
    envelope: Envelope,
    field: "message" | "code" | "hint" | "excerpt" | "stack",
    value: unknown,
  ): void {
    if (value === undefined || value === null) return;
    const data = typeof value === "string" ? value : copyData(value, this, 4, isTransport);
    const raw = typeof data === "string" ? data : (JSON.stringify(data) ?? "");
    const whole = this.text(raw);
    if (!whole.trim()) return;
    envelope[field] = shorten(whole, this.maxLength);
    if (whole.length > this.maxLength) noteOmitted(envelope, field, raw.length - this.maxLength);
  }

  private setOtherFields(envelope: Envelope, { own, details: given, isEnvelope }: Facts): void {
    // Validators keep a map of fields under `errors`, which is a detail and not a list of members.
    const isOther = (key: string): boolean =>
      !FIELDS.includes(key) || (!isEnvelope && key === "errors" && !isList(get(own, key)));
    const keys = this.ration(envelope, isEnvelope ? "fields" : "details", keysOf(own).filter(isOther));
    if (keys.length === 0 && given === undefined) return;
    const others = copyFields(own, keys, this, isEnvelope ? 8 : 2, isEnvelope ? undefined : isTransport);
    const fields = isEnvelope ? {} : others;
    if (given !== undefined && given !== null) {
      const declared = isPlain(given) ? given : { details: given };
      const names = this.ration(envelope, "details", keysOf(declared));
      Object.assign(fields, copyFields(declared, names, this, 2, isTransport));
    }
    for (const key of Object.keys(fields)) {
      const value = fields[key];
      const isFlat = value === null || typeof value === "number" || typeof value === "boolean";
      envelope.details ??= {};
      envelope.details[key] = isFlat || typeof value === "string" ? value : this.text(JSON.stringify(value));
    }
    if (!isEnvelope) return;
    // Cleaning may have turned a key into one of ours.
    for (const key of FIELDS) delete others[key];
    Object.assign(envelope, others);
    this.characters += JSON.stringify(others).length;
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
      if (/^[a-z]\w{0,30}$/i.test(key) && !(key in {}) && typeof count === "number" && count < 2 ** 50) {
        noteOmitted(envelope, key, Math.floor(count));
        this.characters += 60;
      }
    }
  }
}
