export type { Rule } from "./catalogue/rule.js";
export { useRules } from "./catalogue/shared-rules.js";
export { type ExplainOptions, explain, explainStream } from "./explain.js";
export { knownCause } from "./known-cause.js";
export { hostsIn } from "./mentions.js";
export { type RecogniseOptions, recognise } from "./recognise.js";
