// Python and Go, with the SDKs that `npm run setup:system` installs.
import { execFile } from "node:child_process";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { scratch } from "./executables.js";

const TOOLS = "/var/cache/failform";

/** Sentry's SDK 2, OpenTelemetry's, Flask and psycopg2. */
export const PYTHON = `${TOOLS}/python/bin/python`;
/** Sentry's SDK 1.9, from Debian 12. */
export const OLD_PYTHON = "/usr/bin/python3";
/** OpenTelemetry 1.31, Sentry's SDK 0.29 and lib/pq, from Debian 13. */
export const GO_LIBRARIES = `${TOOLS}/go/usr/share/gocode`;
/** Sentry's SDK 0.11, from Debian 12. */
export const OLD_GO_LIBRARIES = "/usr/share/gocode";

/** It queries PostgreSQL, and tells of failures with OpenTelemetry's SDK. */
export const GO_SERVICE = fileURLToPath(new URL("../services/orders.go", import.meta.url));

/** Compiles one file, and gives the path of the program. */
export async function buildGo(file: string, libraries = GO_LIBRARIES): Promise<string> {
  const program = join(scratch(), basename(file, ".go"));
  const env = { GO111MODULE: "off", GOPATH: libraries, GOCACHE: `${TOOLS}/go-build`, CGO_ENABLED: "0" };
  await promisify(execFile)(`${TOOLS}/go/usr/lib/go/bin/go`, ["build", "-o", program, file], { env });
  return program;
}
