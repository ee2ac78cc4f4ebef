import { type FieldPath, readDocument, Source } from "@failform/cli-kit/files";
import { type Route, routesSchema } from "@failform/inbox";
import { z } from "zod";

const fileSchema = z.strictObject({ version: z.literal(1).optional(), routes: routesSchema });

const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g;
// Shorter than any key or token, and without the marks of a URL.
const FIELD_NAME = /^[\p{L}\d _-]{0,20}$/u;

/** The routes of a file, with each `${VARIABLE}` filled in. A file holds `routes:`, or just the list. */
export async function readRoutes(path: string): Promise<Route[]> {
  // Or the environment 1.10 would be 1.1.
  const written = (await readDocument(path)).withText(
    ({ value }, field) => typeof value === "number" && field[0] !== "version",
  );
  const source = new Source(written.file, expand(written.value, [], written), written.locate);
  const routes = Array.isArray(source.value)
    ? source.parseExactly(routesSchema)
    : source.parseExactly(fileSchema).routes;
  if (routes.length === 0) throw source.problem([], "there is no route, so nobody would be called");
  return routes;
}

/** After parsing, so that a variable's value is never read as YAML. */
function expand(value: unknown, path: FieldPath, source: Source): unknown {
  if (typeof value === "string") return expandText(value, path, source);
  if (Array.isArray(value)) return value.map((item, index) => expand(item, [...path, index], source));
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).map(([key, field]) => {
    // An unknown field is named in its message, and `{url:https://…}` makes a field of a secret.
    if (!FIELD_NAME.test(key)) {
      const hint = `write NAME: VALUE, with a space after the colon, and put "\${VARIABLE}" in quotes`;
      throw source.at(...path, key).problem([], "this is not a known field", hint);
    }
    return [key, expand(field, [...path, key], source)];
  });
  return Object.fromEntries(fields);
}

function expandText(text: string, path: FieldPath, source: Source): string {
  return text.replace(REFERENCE, (found, name: string | undefined) => {
    if (found.startsWith("$$")) return found.slice(1);
    if (name === undefined)
      throw source.problem(path, `a variable is written \${NAME}`, `for the text \${, write $\${`);
    // A secret that was made from a file often ends in a newline.
    const value = process.env[name]?.replace(/[\r\n]+$/, "");
    if (!value)
      throw source.problem(path, `the variable ${name} is ${value === undefined ? "not set" : "empty"}`);
    return value;
  });
}
