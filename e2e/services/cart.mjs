// A service with our reporter. For each line on stdin it queries PostgreSQL, and prints "ok" or "failed".
import { createInterface } from "node:readline";
import { createReporter } from "@failform/reporter";
import pg from "pg";

const { DATABASE_URL, REPORT_URL, REPORT_TOKEN } = process.env;
const reporter = createReporter({ source: "cart", to: [REPORT_URL], token: REPORT_TOKEN });
const pool = new pg.Pool({ connectionString: DATABASE_URL }).on("error", (error) => reporter.report(error));

for await (const _ of createInterface(process.stdin)) {
  try {
    await pool.query("select 1");
    console.log("ok");
  } catch (error) {
    await reporter.report(error);
    console.log("failed");
  }
}
