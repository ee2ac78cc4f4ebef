import { InputError, type Session } from "@failform/cli-kit";
import { rethrowAsInputError } from "./failures/to-input-error.js";
import { openStore } from "./store/open.js";
import { beginRotation, eraseLeftovers, finishRotation } from "./store/rotation.js";

/** `--rotate-key`. Servers may be running on the database, and it may be repeated after a crash. */
export async function rotateKey(url: string | undefined, session: Session): Promise<void> {
  await rotate(url, session).catch(rethrowAsInputError);
}

async function rotate(url: string | undefined, session: Session): Promise<void> {
  const store = await openStore(url, (line) => session.log(line), { mustExist: true });
  try {
    const wasUnfinished = await finishRotation(store);
    const { from, to } = await beginRotation(store);
    await finishRotation(store);
    const hadLeftovers = await eraseLeftovers(store);
    if (from === to && !wasUnfinished && !hadLeftovers) {
      throw new InputError(`${store.label} is already encrypted with the first key in ${store.keys.source}`, {
        hint: "put a new key before it, with a comma between them",
      });
    }
    const text = `${store.label} is encrypted with key ${to}, the first in ${store.keys.source}. Only older backups need the others.`;
    await session.finish({ error: null, text, fields: { key: to } });
  } finally {
    await store.close();
  }
}
