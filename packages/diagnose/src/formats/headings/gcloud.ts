import type { Finding } from "../../finding/finding.js";
import { isObject, type JsonObject, textOf } from "../../lines/json.js";
import type { Format } from "../format.js";
import { endOfRun, range } from "../shared/margin.js";
import { withReasons } from "../shared/reasons.js";
import { WEIGHT } from "../shared/weights.js";
import { readFields } from "../shared/yaml.js";

const STARTS_YAML = /^(?:---$|- '@type': |code: )/;
const IN_YAML = /^(?:\s|- |---$|$|[a-z]\w*:(?: |$))/;
const MAX_LINES = 200;

/** gcloud's error with the API's answer below it, as YAML. */
export const gcloudYaml: Format = {
  marks: ["(gcloud."],
  blockAt(log, index) {
    const { body } = log.at(index);
    if (!log.at(index).text.includes("ERROR") || !STARTS_YAML.test(log.at(index + 1).body)) return undefined;
    const end = endOfRun(log, index + 1, MAX_LINES, (at) => IN_YAML.test(log.at(at).text));
    const read = (): Finding => {
      const lines = range(index + 1, end).map((at) => log.at(at).text);
      const heading = { message: body.replace(/^ERROR: |:$/g, "") };
      const reason = log.at(index + 1).body.startsWith("- ")
        ? violationIn(readFields(["details:", ...lines]))
        : reasonIn(readFields(lines));
      return reason ? withReasons(heading, [reason]) : { ...heading, mayWrap: true };
    };
    return { start: index, end, failure: { index, weight: WEIGHT.reason, read } };
  },
};

function reasonIn(fields: JsonObject): Finding | undefined {
  const code = textOf(fields, "code");
  const message = nested(fields, "message");
  const facts = ["vmType", "zone"].flatMap((key) => nested(fields, key) ?? []).join(" in ");
  const words = [code, message ?? facts].filter(Boolean).join(": ");
  return words ? { message: words, code } : undefined;
}

/** The details of most errors only repeat the heading, but those of a bad request say what is bad. */
function violationIn(fields: JsonObject): Finding | undefined {
  const details = [fields.details].flat().filter(isObject);
  const violation = details.flatMap((detail) => detail.fieldViolations ?? detail.violations).find(isObject);
  const description = violation && textOf(violation, "description");
  if (!description) return undefined;
  return { message: [textOf(violation, "field", "subject"), description].filter(Boolean).join(": ") };
}

function nested(value: unknown, key: string): string | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  const own = isObject(value) ? textOf(value, key) : undefined;
  return (
    own ??
    Object.values(value)
      .map((inner) => nested(inner, key))
      .find(Boolean)
  );
}
