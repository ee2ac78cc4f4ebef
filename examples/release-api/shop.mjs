// The app that the example deploys. Its second release adds --orders, which needs a setting nobody made.
import { createServer } from "node:http";

const { PORT, WORKFLOW_RELEASE, ORDERS_URL } = process.env;

if (process.argv.includes("--orders") && !ORDERS_URL) throw new Error("ORDERS_URL is not set");

createServer((_, response) => response.end(`shop ${WORKFLOW_RELEASE}\n`)).listen(PORT, "127.0.0.1", () => {
  console.log(`shop ${WORKFLOW_RELEASE} is serving on port ${PORT}`);
});
