export { isSecretKey, sanitize } from "./text/sanitize.js";
export { shorten } from "./text/shorten.js";
