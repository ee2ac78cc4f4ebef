export { inPhase } from "./capture/phase.js";
export type { Envelope } from "./envelope.js";
export { Failure, type FailureOptions, toError } from "./failure.js";
export { fingerprint } from "./group/fingerprint.js";
export { type Grouping, groupingOf } from "./group/grouping.js";
export { type RenderOptions, render } from "./present/render.js";
export { summarize } from "./present/summarize.js";
export { rootCause } from "./root-cause.js";
export { type EnvelopeOptions, fit, toEnvelope } from "./to-envelope.js";
