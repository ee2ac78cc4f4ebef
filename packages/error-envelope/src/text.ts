export { isFrame, ownerOfFrame } from "./group/frame.js";
export { withoutIds } from "./group/ids.js";
export { canonicalHost } from "./group/outages.js";
export { saysNothing } from "./group/terse.js";
export { Masker } from "./mask/masker.js";
export { isSecretKey } from "./mask/names.js";
export { sanitize } from "./mask/sanitize.js";
export { secretsIn } from "./mask/variables.js";
export { shorten } from "./text/shorten.js";
