// Where a number or a flag in a user's file is text. These files have no schema to say so.
import type { FieldPath, Literal, Source } from "@failform/cli-kit/files";

const OUTER_STATES = /^(?:States\/[^/]*\/(?:Branches\/\d+|Iterator|ItemProcessor)\/)*/;
const STATE_OR_RULE = /^States\/[^/]*\/(?:(?:Retry|Catch|Choices|And|Or)\/\d+\/|Not\/)*/;
const STRING_FIELD = /^(?:Version|StartAt|Next|Default|Label|Error|Cause|ErrorEquals\/\d+|String\w+)$/;
const DATA = /^(?:Result|ResultSelector|Parameters|Arguments|Output|Assign|Items|ItemSelector)\b/;
const VARIABLE = /^(?:Parameters|Arguments)\/[^/]*$/;
const SENT_AS_TEXT = /^(?:Credentials|(?:Parameters|Arguments)\/(?:Headers|QueryParameters))\//;

export function definitionIn(source: Source): unknown {
  return source.withText((literal, path) => {
    const field = fieldOf(path);
    // JSON has said that it is a number, which the States Language refuses.
    if (STRING_FIELD.test(field)) return literal.format === "yaml";
    const isVariable = VARIABLE.test(field) && source.at(...path.slice(0, -2), "Type").value === "Task";
    if (isVariable || SENT_AS_TEXT.test(field)) return literal.isRespelled;
    return DATA.test(field) && isIdentifier(literal);
  }).value;
}

export function credentialsIn(source: Source): unknown {
  return source.withText(({ isRespelled }) => isRespelled).value;
}

/** `22.10` may be a version or a price. It stays a number, as in JSON, and `warn` says so. */
export function inputIn(source: Source, warn: (line: string) => void): unknown {
  return source.withText((literal, path) => {
    if (isIdentifier(literal)) return true;
    if (literal.format === "yaml" && typeof literal.value === "number" && literal.isRespelled) {
      const doubt = "is read as a number, which is spelt in another way; if it is text, put it in quotes";
      warn(`warning: ${source.problem(path, doubt).message}`);
    }
    return false;
  }).value;
}

/** What YAML takes for a number, and JSON cannot hold as one: `0123`, `0x1F`, `.inf` or twenty digits. */
function isIdentifier({ value, text, format }: Literal): boolean {
  if (format === "json" || typeof value !== "number") return false;
  const losesDigits = /^\d+$/.test(text) && !Number.isSafeInteger(value);
  return /^0[\dxo]/.test(text) || !Number.isFinite(value) || losesDigits;
}

/** A path from its own state, Choice rule, Retrier or Catcher on, such as `Parameters/VERSION`. */
function fieldOf(path: FieldPath): string {
  const steps = path.map((key) => String(key).replaceAll("/", ""));
  return steps.join("/").replace(OUTER_STATES, "").replace(STATE_OR_RULE, "");
}
