import { InputError } from "@failform/cli-kit";
import { Failure } from "@failform/error-envelope";

const BAD_SETTINGS = [
  "InvalidDatabaseUrl",
  "InvalidKubeconfig",
  "EncryptionKeyInvalid",
  "EncryptionKeyMissing",
  "EncryptionKeyWrong",
];

/** Rethrows. At the start, these failures mean that the server was given something wrong. */
export function blameInput(error: unknown): never {
  if (!(error instanceof Failure && BAD_SETTINGS.includes(error.name))) throw error;
  throw InputError.from({ name: error.name, message: error.message, hint: error.hint, cause: error.cause });
}
