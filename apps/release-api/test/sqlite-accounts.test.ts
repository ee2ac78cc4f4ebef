import { accountTests } from "./suite/accounts.js";
import { attemptTests } from "./suite/attempts.js";
import { emptySqlite } from "./support/database.js";

accountTests(emptySqlite);
attemptTests(emptySqlite);
