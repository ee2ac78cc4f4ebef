// The inbox's lists and its text search, on SQLite.
import { sqliteDatabase } from "./inbox-filled.mjs";
import { measureLists } from "./inbox-lists.mjs";

await measureLists(sqliteDatabase);
