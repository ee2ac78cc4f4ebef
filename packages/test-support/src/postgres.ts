export { startPostgres } from "../../../scripts/lab/postgres.mjs";
