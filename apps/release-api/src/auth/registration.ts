import { invalid, refuse } from "../failures/refusal.js";
import type { User } from "../model/records.js";
import type { Store, Tables } from "../store/schema.js";
import { changingUsers, hasUsers, insertUser } from "../store/users.js";
import { BOOTSTRAP, limitingAttempts } from "./attempts.js";
import type { Client } from "./client.js";
import { hashPassword, isSameSecret } from "./passwords.js";

export interface RegistrationPolicy {
  /** Anyone may register, not only be registered by an administrator. */
  isOpen: boolean;
  /** Whether the first user must prove that they set the server up. */
  needsSecret: boolean;
  secret: string | undefined;
}

type NewUser = Omit<Tables["release_users"], "is_admin" | "last_login" | "joined">;

/** The first user becomes the administrator. */
export async function register(
  store: Store,
  policy: RegistrationPolicy,
  newUser: NewUser,
  caller: { user: User | null; token: string; client: Client },
): Promise<User> {
  const mayBeLater = policy.isOpen || caller.user?.isAdmin === true;
  const mayBeFirst =
    !(await hasUsers(store.db)) &&
    (await knowsSecret(store, policy, caller.client, [caller.token, newUser.password]));
  const check = (isFirst: boolean): void => {
    if (isFirst && !mayBeFirst)
      throw refuse(403, "The first user must give FAILFORM_BOOTSTRAP_SECRET as their token or password.");
    if (!isFirst && !mayBeLater) throw refuse(403, "Only an administrator can register users.");
  };
  // Before the costly hash, and again under the lock.
  check(!(await hasUsers(store.db)));
  const password = await hashPassword(newUser.password);
  return changingUsers(store, async (db) => {
    const isFirst = !(await hasUsers(db));
    check(isFirst);
    const user = await insertUser(db, { ...newUser, password, is_admin: Number(isFirst) });
    if (!user) throw invalid("username", "A user with that username already exists.");
    return user;
  });
}

/** The Deis CLI has no way to send a token here, so the password counts too. */
async function knowsSecret(
  { db }: Store,
  policy: RegistrationPolicy,
  client: Client,
  offers: string[],
): Promise<boolean> {
  const { needsSecret, secret } = policy;
  if (secret === undefined) return !needsSecret;
  return limitingAttempts(db, BOOTSTRAP, client, () => offers.some((offer) => isSameSecret(offer, secret)));
}
