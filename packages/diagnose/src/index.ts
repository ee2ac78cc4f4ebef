export type { Rule } from "./catalogue/rule.js";
export { type ExplainOptions, explain, explainStream } from "./explain.js";
