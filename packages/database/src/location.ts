import { join } from "node:path";
import type { Failure } from "@failform/error-envelope";
import { absolutePath, stateFolder } from "@failform/runtime/paths";
import { failures } from "./failures/table.js";

export type Dialect = "sqlite" | "postgres";

export interface Location {
  dialect: Dialect;
  /** The file's path, or the connection string. */
  target: string;
  /** For messages: it has no password. */
  label: string;
  secrets: string[];
}

export function locate(url: string | undefined, app: string): Location {
  if (url === undefined) return sqliteAt(join(stateFolder(), `${app}.db`));
  if (/^sqlite:/i.test(url)) {
    const path = url.replace(/^sqlite:(?:\/\/)?/i, "");
    if (path === "") throw invalid("the database URL has no path after sqlite:");
    return sqliteAt(path);
  }
  // What cannot be parsed is not repeated: there is no telling which part is the password.
  if (!/^postgres(?:ql)?:\/\//i.test(url))
    throw invalid("the database URL starts with neither sqlite: nor postgres://");
  // PostgreSQL allows a user without a host, which URL does not.
  const parsable = url.replace("@/", "@localhost/");
  if (!URL.canParse(parsable) || /^[^?]*\/\/[^/]*\/[^?]*@|#/.test(url))
    throw invalid("the PostgreSQL URL is malformed; percent-encode any / ? or # in its password");
  const { host, pathname, password, searchParams } = new URL(parsable);
  const secrets = [password, searchParams.get("password") ?? ""];
  return { dialect: "postgres", target: url, label: `postgres://${host}${pathname}`, secrets };
}

function sqliteAt(path: string): Location {
  const target = path === ":memory:" ? path : absolutePath(path);
  if (target) return { dialect: "sqlite", target, label: `sqlite:${target}`, secrets: [] };
  const base = path.startsWith("~/") ? "home" : "working";
  const message = `cannot open the database sqlite:${path} without a ${base} folder`;
  throw failures.error("DatabaseOpenFailed", message, { hint: "give the database an absolute path" });
}

function invalid(message: string): Failure {
  const hint = "give sqlite:PATH or postgres://USER@HOST/DATABASE";
  return failures.error("InvalidDatabaseUrl", message, { hint });
}
