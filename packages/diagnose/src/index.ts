export type { Rule } from "./catalogue/rule.js";
export { type ExplainOptions, explain, explainStream } from "./explain.js";
export { knownCause } from "./known-cause.js";
