import type { Json } from "../data/json.js";

const REFERENCE = /\$[\w$]*(?:\.[\p{L}\d_-]+|\[[^\]]*\])+/gu;
const NAME = /(?<=[.'"])[\p{L}\d_-]+/gu;
const NOT_DATA = /^(?:\$\$|\$states\.context)\W+Credentials\b/;

/**
 * The fields of the workflow's data that a Task's Credentials read: `password` for `$.db.password`. Events show
 * that data before the Task has run, when only the name can tell that it is a credential.
 */
export function credentialFieldsOf(template: Json): string[] {
  if (typeof template === "object" && template !== null)
    return Object.values(template).flatMap(credentialFieldsOf);
  return (String(template).match(REFERENCE) ?? [])
    .filter((reference) => !NOT_DATA.test(reference))
    .flatMap((reference) => reference.match(NAME)?.slice(-1) ?? []);
}
