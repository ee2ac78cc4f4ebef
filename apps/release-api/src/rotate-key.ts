import { existsSync } from "node:fs";
import { InputError, type Session } from "@failform/cli-kit";
import { blameInput } from "./blame-input.js";
import { locateStore, openStore } from "./store/open.js";
import { beginRotation, eraseLeftovers, finishRotation } from "./store/rotation.js";

/** `--rotate-key`. Servers may be running on the database, and it may be repeated after a crash. */
export async function rotateKey(url: string | undefined, session: Session): Promise<void> {
  await rotate(url, session).catch(blameInput);
}

async function rotate(url: string | undefined, session: Session): Promise<void> {
  const { dialect, target, label } = locateStore(url);
  // Otherwise a mistyped path would make a database, and its rotation would succeed.
  if (dialect === "sqlite" && !existsSync(target))
    throw new InputError(`there is no database at ${label}`, { hint: "give the server's --database" });
  const store = await openStore(url, (line) => session.log(line));
  try {
    const wasUnfinished = await finishRotation(store);
    const { from, to } = await beginRotation(store);
    await finishRotation(store);
    const hadLeftovers = await eraseLeftovers(store);
    if (from === to && !wasUnfinished && !hadLeftovers) {
      throw new InputError(`${label} is already encrypted with the first key in ${store.keys.source}`, {
        hint: "put a new key before it, with a comma between them",
      });
    }
    const text = `${label} is encrypted with key ${to}, the first in ${store.keys.source}. Only older backups need the others.`;
    await session.finish({ error: null, text, fields: { key: to } });
  } finally {
    await store.close();
  }
}
