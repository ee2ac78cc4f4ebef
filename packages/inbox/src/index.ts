export type { InboxOptions } from "./options.js";
export { inbox } from "./plugin.js";
