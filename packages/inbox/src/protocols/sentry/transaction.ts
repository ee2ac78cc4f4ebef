import { field } from "@failform/runtime/json";
import { textOf } from "../../ingest/json.js";

export interface Transaction {
  /** As it may be stored. */
  name?: string;
  /** What it has in common with the others of its handler. */
  route?: string;
}

const REQUEST_LINE = /^([A-Z]{3,7} )?(?:https?:\/\/[^/]*)?(\/[^?#]*)/;
// An e-mail address, anything escaped, or what may be a token.
const PERSONAL = /[@%]|^(?=.*\d).{12}/;
const MAX_LENGTH = 2000;

/** An SDK that does not know the route gives the request's own path, which differs with each user and may name one. */
export function transactionOf(event: Record<string, unknown>): Transaction {
  const name = textOf(event.transaction);
  if (!name) return { name: textOf(event.culprit) };
  const [, method = "", path] = REQUEST_LINE.exec(name.slice(0, MAX_LENGTH)) ?? [];
  const asked = REQUEST_LINE.exec(textOf(field(event.request, "url"))?.slice(0, MAX_LENGTH) ?? "")?.[2];
  if (!path || (path !== asked && field(event.transaction_info, "source") !== "url"))
    return { name, route: name };
  const parts = path.split("/").map((part) => (PERSONAL.test(part) ? "*" : part));
  return { name: method + parts.join("/"), route: `${method}/${parts[1]}${parts[2] ? "/…" : ""}` };
}
