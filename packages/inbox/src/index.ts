export type { Cause, CauseInFull, Page, RelatedCause, StoredReport } from "./answers.js";
export type { InboxOptions } from "./options.js";
export { inbox } from "./plugin.js";
