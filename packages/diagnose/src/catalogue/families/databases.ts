import { elasticsearch } from "./databases/elasticsearch.js";
import { kafka } from "./databases/kafka.js";
import { mongodb } from "./databases/mongodb.js";
import { mysql } from "./databases/mysql.js";
import { postgres } from "./databases/postgres.js";
import { redis } from "./databases/redis.js";
import { servers } from "./databases/servers.js";
import { sqlStates } from "./databases/sql-states.js";
import { statements } from "./databases/statements.js";
import { transactions } from "./databases/transactions.js";

/** Databases and brokers: first what they have in common, then each one's own. */
export const databases = [
  servers,
  transactions,
  statements,
  postgres,
  mysql,
  redis,
  mongodb,
  kafka,
  elasticsearch,
  sqlStates,
].flat();
