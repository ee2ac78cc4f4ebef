import { mistake } from "../../failures/outlooks.js";
import type { Finding } from "../../finding/finding.js";
import { isObject } from "../../lines/json.js";
import type { Format } from "../format.js";
import { endOfRun, range } from "../shared/margin.js";
import { withReasons } from "../shared/reasons.js";
import { WEIGHT } from "../shared/weights.js";
import { readFields } from "../shared/yaml.js";

const HEADING =
  /^(?:resource|policy) \S+ (?:was blocked due to the following policies|for resource violations?):?$/;
const HINT = "Change the resource to meet the policy, or ask the cluster's owner for an exception.";
const MAX_LINES = 100;

/** The policies by which Kyverno's webhook denied a request, each with its rules, as YAML. */
export const kyverno: Format = {
  marks: ["due to the following policies", "for resource violation"],
  blockAt(log, index) {
    const { body } = log.at(index);
    if (!HEADING.test(body)) return undefined;
    const end = endOfRun(log, index + 1, MAX_LINES, (at) => /^(?:\s|$|[\w-]+:$)/.test(log.at(at).text));
    const policies = readFields(range(index + 1, end).map((at) => log.at(at).text));
    const reasons = Object.entries(policies).flatMap(([policy, rules]) =>
      Object.values(isObject(rules) ? rules : {})
        .filter((words) => typeof words === "string")
        .map((words): Finding => ({ message: `${policy}: ${words}`, advice: { ...mistake, hint: HINT } })),
    );
    if (reasons.length === 0) return undefined;
    const start = log.at(index - 2).body.endsWith("denied the request:") ? index - 2 : index;
    const read = (): Finding => withReasons({ message: body.replace(/:$/, "") }, reasons);
    return { start, end, failure: { index, weight: WEIGHT.reason, read } };
  },
};
