import { toEnvelope } from "@failform/error-envelope";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { type Access, invalidConfig, readPem, readSetting } from "../access.js";
import { basic, bearer, type CredentialSource, type Credentials, checkKeyPair } from "./source.js";

/**
 * What the settings hold or name. Files are read for each request, so they may be rotated, and while
 * one is missing or half written the last good value serves.
 */
export function storedCredentials(access: Access): CredentialSource {
  const { user, source } = access;
  const given = user.token
    ? checkedBearer(user.token, source)
    : user.username && basic(user.username, user.password);
  const authorization = lastGood(() => readTokenFile(access) ?? given, given);
  const keyPair = lastGood<Credentials>((last) => readKeyPair(access, last));
  return { get: async () => ({ authorization: authorization(), ...keyPair() }) };
}

/** Reads once now, and throws if that fails with no `initial` to fall back on. */
function lastGood<T>(read: (last?: T) => T, initial?: T): () => T {
  let last = initial ?? read();
  return () => {
    // If the last one is no good either, the server says so.
    last = ignoringErrors(() => read(last)) ?? last;
    return last;
  };
}

function readTokenFile({ user: { tokenFile }, source }: Access): string | undefined {
  if (!tokenFile) return undefined;
  const token = readSetting(tokenFile, "token file", source).toString();
  if (!token.trim()) throw invalidConfig(`${source}: the token file ${tokenFile} is empty`);
  return checkedBearer(token, source);
}

function checkedBearer(token: string, source: string): string {
  const header = bearer(token);
  if (header) return header;
  throw invalidConfig(`${source}: the token has a line break or a character outside ASCII, or is blank`);
}

function readKeyPair({ user, source }: Access, last?: Credentials): Credentials {
  if (!user.cert) return {};
  const cert = readPem(user.cert, "client certificate", source);
  const key = readPem(user.key, "client key", source);
  try {
    if (!last || cert !== last.cert || key !== last.key) checkKeyPair(cert, key);
  } catch (error) {
    throw invalidConfig(`${source}: the client certificate and key cannot be used`, {
      cause: toEnvelope(error, { stack: false }),
    });
  }
  return { cert, key };
}
