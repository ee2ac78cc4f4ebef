export type {
  BulkAnswer,
  Cause,
  CauseChange,
  CauseInFull,
  Episode,
  HistoryEntry,
  HitSubject,
  Page,
  RecoveryProgress,
  RelatedCause,
  Share,
  StoredChange,
  StoredReport,
} from "./answers.js";
export type { InboxOptions } from "./options.js";
export { inbox } from "./plugin.js";
export { type Route, routesSchema } from "./routes/route.js";
export { type RouteTest, testRoutes } from "./test-routes.js";
