// The limits at full size, with a check that is cheaper than a password's hash.
import { expect, onTestFinished, test, vi } from "vitest";
import { limitingAttempts } from "../../src/auth/attempts.js";
import { clientOf } from "../../src/auth/client.js";
import { openStore } from "../../src/store/open.js";
import { rememberPlace } from "../../src/store/places.js";
import { insertUser } from "../../src/store/users.js";
import { KEY } from "../support/controller.js";

const at = (ip) => clientOf({ ip, socket: { remoteAddress: ip }, headers: {} });
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

export function attemptTests(emptyDatabase) {
  /** Ann has logged in from 192.0.2.1. */
  async function withAnn() {
    vi.stubEnv("FAILFORM_ENCRYPTION_KEY", KEY);
    const { db, close } = await openStore(await emptyDatabase(), () => {}).finally(vi.unstubAllEnvs);
    onTestFinished(close);
    await insertUser(db, {
      username: "ann",
      email: "",
      first_name: "",
      last_name: "",
      password: "",
      is_admin: 0,
    });
    await rememberPlace(db, "ann", at("192.0.2.1").place);
    const attempt = (username, ip, check = () => true) =>
      limitingAttempts(db, username, at(ip), check).catch((error) => error.status ?? error);
    /** How many of these wrong guesses were looked at. */
    async function guess(guesses) {
      let checked = 0;
      for (const [username, ip] of guesses) await attempt(username, ip, () => ++checked < 0);
      return checked;
    }
    const rows = async () => (await db.selectFrom("release_attempts").selectAll().execute()).length;
    return { db, attempt, guess, rows };
  }

  test("one machine, or one IPv6 site, locks out only itself, however long it goes on", async () => {
    const { attempt, guess } = await withAnn();
    expect(await guess(times(120, (n) => ["ann", n % 2 ? "198.51.100.7" : "::ffff:198.51.100.7"]))).toBe(10);
    expect(await guess(times(20, (n) => ["ann", `2001:db8:1:1::${n}`]))).toBe(10);
    expect(await guess(times(120, (n) => ["ann", `2001:db8:1:${n + 2}::1`]))).toBe(20);
    expect([await attempt("ann", "198.51.100.8"), await attempt("ann", "2001:db8:2::1")]).toEqual([
      true,
      true,
    ]);
    expect(await attempt("ann", "198.51.100.7")).toBe(429);
  });

  test("many machines get 100 guesses in 5 minutes, and cannot lock out a known place", async () => {
    const { attempt, guess, rows } = await withAnn();
    expect(await guess(times(110, (n) => ["ann", `203.0.113.${n}`]))).toBe(100);
    expect(await attempt("ann", "192.0.2.1")).toBe(true);
    const before = await rows();
    expect(await guess(times(50, (n) => ["ann", `198.51.100.${n}`]))).toBe(0);
    expect(await rows()).toBe(before);

    vi.setSystemTime(Date.now() + 5 * 60_000);
    onTestFinished(() => void vi.useRealTimers());
    expect(await attempt("ann", "203.0.113.1")).toBe(true);
    expect(await rows()).toBe(2);
  });

  test("one machine gets 100 guesses over all names, and its own logins buy no more", async () => {
    const { attempt, guess } = await withAnn();
    expect(await guess(times(60, (n) => [`user${n}`, "192.0.2.1"]))).toBe(60);
    expect(await attempt("eve", "192.0.2.1")).toBe(true);
    expect(await guess(times(60, (n) => [`other${n}`, "192.0.2.1"]))).toBe(40);
    expect(await attempt("ann", "192.0.2.1")).toBe(true);
  });

  test("a flood is turned away instead of queued, while a known place gets through", async () => {
    const { db, attempt } = await withAnn();
    let [open, refused] = [() => {}, 0];
    const gate = new Promise((resolve) => {
      open = resolve;
    });
    const flood = (count, ipOf) =>
      times(count, async (n) => {
        if ((await attempt(`user${n}`, ipOf(n), () => gate)) === 429) refused++;
      });
    const waiting = flood(110, () => "198.51.100.7");
    await vi.waitFor(() => expect(refused).toBe(10), 30_000);
    waiting.push(...flood(70, (n) => `203.0.113.${n}`));
    await vi.waitFor(() => expect(refused).toBe(17), 30_000);
    expect(await attempt("ann", "192.0.2.1")).toBe(true);
    open(true);
    await Promise.all(waiting);
    expect(await attempt("ann", "203.0.113.200")).toBe(true);

    for (let n = 0; n < 25; n++) await rememberPlace(db, "ann", `203.0.113.${n}`);
    expect(await db.selectFrom("release_places").selectAll().execute()).toHaveLength(20);
  });
}
