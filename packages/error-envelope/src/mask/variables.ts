import { isSecretKey, namesSecret } from "./names.js";
import { findShapes } from "./shapes.js";
import { DISTINCT_LENGTH } from "./spellings.js";

// Too loose for running text, but as the whole ending of a variable's name these mean a secret.
const PASSWORD_NAME = /(?:^|_)(?:(?:ssh|db|pg|user|admin|root)?pass|pw|pin|passcode)$/i;
// In upper case, `PWD` is the working folder.
const PASSWORD_FIELD = /^pwd$|[a-z](?:Pass|Pwd?|Pin)$/;
const KEY_NAME = /(?:^|_)(?:key|salt|auth|dsn)$/i;
// `SSH_KEY` often says where the key is.
const PATH = /^[~.]{0,2}(?:\/[\w.@-]+)+$/;
// `TOKEN_PREFIX=app` and `SECRET_BACKEND=vault` are settings, and masking those words would hide a diagnosis.
const NO_SETTING = /pass(?:word|wd|phrase)|(?:pass|pwd|secret|token|key)$/i;

/**
 * The secrets among variables, such as `process.env`: the values of secret-like names, and the parts of
 * any value that look like a secret, which a program may print alone.
 *
 * @example
 * secretsIn({ API_TOKEN: "abc123", DB: "postgres://app:hunter2@db", PORT: "80" }); // ["abc123", "hunter2"]
 */
export function secretsIn(variables: Record<string, string | undefined>): string[] {
  const secrets = Object.entries(variables).flatMap(([name, value]) =>
    value ? [...(holdsSecret(name, value) ? [value] : []), ...secretParts(value)] : [],
  );
  return [...new Set(secrets)];
}

function holdsSecret(name: string, value: string): boolean {
  if (PASSWORD_NAME.test(name) || PASSWORD_FIELD.test(name)) return true;
  if (value.length < DISTINCT_LENGTH) return isSecretKey(name) && NO_SETTING.test(name);
  return isSecretKey(name) ? !namesSecret(name, value) : KEY_NAME.test(name) && !PATH.test(value);
}

function secretParts(value: string): string[] {
  return findShapes(value).flatMap(({ start, end }) => {
    const part = value.slice(start, end);
    try {
      // A client decodes the password in a URL before it uses it.
      return [part, decodeURIComponent(part)];
    } catch {
      return [part];
    }
  });
}
