export { databaseFailure } from "./failure.js";
export type { Dialect } from "./location.js";
export type { Migration } from "./migrate.js";
export { type Database, type DatabaseOptions, openDatabase } from "./open.js";
