import { type Location, locate, openDatabase } from "@failform/database";
import { Keyring } from "../encryption/keyring.js";
import { migrationsWith } from "./migrations.js";
import type { Store, Tables } from "./schema.js";
import { checkKeys } from "./sealed.js";

const APP = "release-api";

export function locateStore(url: string | undefined): Location {
  return locate(url, APP);
}

/** Without the right key it rejects, and has changed nothing. */
export async function openStore(url: string | undefined, log: (line: string) => void): Promise<Store> {
  const keys = new Keyring(locateStore(url), log);
  const store = {
    ...(await openDatabase<Tables>({ url, app: APP, migrations: migrationsWith(keys) })),
    keys,
  };
  try {
    await checkKeys(store);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}
