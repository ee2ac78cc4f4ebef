import { releaseTests } from "./suite/releases.js";
import { replicaTests } from "./suite/replicas.js";
import { emptySqlite } from "./support/database.js";

releaseTests(emptySqlite);
replicaTests(emptySqlite);
