import { createHash, randomBytes, scrypt, timingSafeEqual } from "node:crypto";

// One of OWASP's equivalent settings: 32 MiB a hash, which four threads at once can afford.
const COST = { N: 2 ** 15, r: 8, p: 3 };

/** `scrypt$N$r$p$salt$key`: the cost is stored, so that it can rise later. */
export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString("base64url");
  return ["scrypt", COST.N, COST.r, COST.p, salt, await derive(password, salt, COST)].join("$");
}

/** Takes as long without a hash, so that the time does not tell which users exist. */
export async function verifyPassword(password: string, hash: string | undefined): Promise<boolean> {
  const [, N = COST.N, r = COST.r, p = COST.p, salt = "", key = ""] = hash?.split("$") ?? [];
  return isSameSecret(await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) }), key);
}

export function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}

function derive(password: string, salt: string, cost: typeof COST): Promise<string> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize("NFKC"), salt, 32, { ...cost, maxmem: 256 * cost.N * cost.r }, (error, key) =>
      error ? reject(error) : resolve(key.toString("base64url")),
    );
  });
}
