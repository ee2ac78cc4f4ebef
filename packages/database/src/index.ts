export { databaseFailure } from "./failure.js";
export { type Dialect, type Location, locate } from "./location.js";
export type { Migration } from "./migrate.js";
export { type Database, type DatabaseOptions, openDatabase } from "./open.js";
export { scrub } from "./scrub.js";
