// Well-known errors, recognised by shape so that their libraries need not be installed.
import type { FailureName } from "../failures/table.js";
import { attempt, type Bag, get, isList } from "./access.js";

/** What to use in place of an error's own fields, or nothing when the shape is another. */
type Shape = (error: Bag) => Bag | false;

const statesLanguage: Shape = ({ message, Error: name, Cause }) =>
  message === undefined && (name ?? Cause) !== undefined && { name, message: Cause, own: {} };

// `suppressed` there is the first failure, and `error` is the disposal that failed after it.
const suppressedError: Shape = (error) =>
  error.name === "SuppressedError" &&
  error.error !== undefined && { cause: error.suppressed, suppressed: [error.error], own: {} };

const execa: Shape = (error) =>
  typeof error.shortMessage === "string" &&
  typeof error.command === "string" && {
    message: error.shortMessage,
    excerpt: error.all || error.stderr || error.stdout,
    own: { exitCode: error.exitCode, signal: error.signal, timedOut: error.timedOut || undefined },
  };

const zod: Shape = ({ issues, name }) =>
  isList(issues) &&
  /ZodError/.test(String(name)) && {
    message: "",
    errors: issues.map((issue) => {
      const path = get(issue, "path");
      const field = isList(path) && path.length > 0 ? `${path.map(String).join(".")}: ` : "";
      return {
        name: "InvalidValue" satisfies FailureName,
        message: `${field}${get(issue, "message")}`,
        code: get(issue, "code"),
      };
    }),
    own: {},
  };

const axios: Shape = (error) =>
  error.isAxiosError === true && {
    excerpt: get(error.response, "data"),
    own: {
      method: get(error.config, "method"),
      url: urlOf(error.config).split("?")[0],
      status: get(error.response, "status"),
    },
  };

function urlOf(config: unknown): string {
  const [base, url] = [get(config, "baseURL"), String(get(config, "url") ?? "")];
  if (typeof base !== "string" || url.includes("://")) return url;
  return `${base.replace(/\/$/, "")}/${url.replace(/^\//, "")}`;
}

// The other fields say where in the server's source it was raised.
const postgres: Shape = (error) => {
  if (typeof error.severity !== "string" || error.routine === undefined) return false;
  const { severity, detail, schema, table, column, constraint, position } = error;
  return { own: { severity, detail, schema, table, column, constraint, position, ...serverOf(error) } };
};

const postgresPool: Shape = (error) =>
  get(error.client, "connectionParameters") !== undefined && { own: serverOf(error) };

/** pg's errors do not name their server. Its pool adds the client whose connection was lost. */
function serverOf({ host, port, client }: Bag): Bag {
  return { host: host ?? get(client, "host"), port: port ?? get(client, "port") };
}

// Its own message holds the response's headers; the Status in the body says what happened.
const kubernetes: Shape = (error) => {
  const { body } = error;
  if (body === undefined || !(error.headers ?? error.response)) return false;
  const status = typeof body === "string" ? attempt((): unknown => JSON.parse(body)) : body;
  if (get(status, "kind") !== "Status" && !String(error.message).startsWith("HTTP-Code:")) return false;
  return {
    message: get(status, "message") ?? body,
    own: { status: error.code ?? error.statusCode, reason: get(status, "reason") },
  };
};

export function recognise(error: Bag): Bag | false {
  return (
    statesLanguage(error) ||
    suppressedError(error) ||
    execa(error) ||
    zod(error) ||
    axios(error) ||
    postgres(error) ||
    postgresPool(error) ||
    kubernetes(error)
  );
}
