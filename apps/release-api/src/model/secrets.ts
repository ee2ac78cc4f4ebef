import { unescape as unescapeLeniently } from "node:querystring";
import { isSecretKey, sanitize } from "@failform/error-envelope/text";
import type { Sections } from "./sections.js";

// Too loose for running text, but as the whole ending of a variable's name these mean a secret.
const SECRET_NAME = /(?:^|_)(?:key|pass|pw|salt|auth|dsn)$/i;
// Likewise too loose for running text: more vendors' keys, and webhooks whose path is the credential.
const SECRET_SHAPES = [
  /\b((?:[sr]k_test_|whsec_|SG\.|dop_v1_|dckr_pat_|pypi-Ag|shpat_|xapp-)[\w.+/=-]{16,})/g,
  /\b(?:hooks\.slack\.com\/\w+|discord(?:app)?\.com\/api\/webhooks)\/(?:\w+\/){1,3}([\w-]{16,})/g,
];

/** What must never show in a failure or a log. Other values, such as a port, stay readable. */
export function secretsOf({ values, registry }: Sections): string[] {
  const secrets = Object.entries(values).flatMap(([key, value]) => [
    ...(isSecretKey(key) || SECRET_NAME.test(key) ? [value] : []),
    ...secretParts(value),
    ...SECRET_SHAPES.flatMap((shape) => [...value.matchAll(shape)].flatMap(([, secret]) => secret ?? [])),
  ]);
  const { username = "", password } = registry;
  if (password) secrets.push(password, Buffer.from(`${username}:${password}`).toString("base64"));
  // A log that is read by lines, or cut, may hold only some lines of a key.
  const lines = secrets.flatMap((secret) => secret.split(/\r?\n/).filter((line) => line.length >= 16));
  return [...new Set([...secrets, ...lines])];
}

/** What masking would hide, such as the password in a URL. An app may print that part alone. */
function secretParts(value: string): string[] {
  const [head = "", ...gaps] = sanitize(value).split("***");
  if (gaps.length === 0) return [];
  const parts = passwordIn(value);
  let start = head.length;
  for (const [index, gap] of gaps.entries()) {
    const end = index === gaps.length - 1 ? value.lastIndexOf(gap) : value.indexOf(gap, start + 1);
    // Control characters were stripped too, so the two no longer line up.
    if (end < start || !value.startsWith(head)) return [value, ...parts];
    parts.push(value.slice(start, end));
    start = end + gap.length;
  }
  return parts;
}

function passwordIn(value: string): string[] {
  const password = URL.canParse(value) ? new URL(value).password : "";
  return password === "" ? [] : [password, unescapeLeniently(password)];
}
