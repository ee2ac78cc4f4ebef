// How the page tells an inbox that hangs from one that is busy.
import { expect, test } from "vitest";
import { expectHeadlines, expectText, visit } from "./browser.js";
import { report, startInbox } from "./start.js";

const STEP_MS = 250;

/** A page whose time passes only when the test says, and whose requests wait if they match `window.hanging`. */
async function openStopped() {
  const { url, send } = await startInbox();
  await send([report("disk full"), report("no route")]);
  const page = await visit(url);
  await page.clock.install();
  await page.addInitScript(() => {
    const { fetch } = window;
    const woken = new Promise((resolve) => {
      window.wake = resolve;
    });
    window.answers = [];
    window.fetch = (path, init) => {
      if (window.hanging?.test(path)) return woken.then(() => fetch(path, init));
      window.answers.push(fetch(path, init));
      return window.answers.at(-1);
    };
  });
  await page.reload();
  await page.getByText("2 open causes").waitFor();
  await page.clock.pauseAt(Date.now() + 60_000);
  const settle = () => page.evaluate(() => Promise.allSettled(window.answers).then(() => {}));
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await settle();

  /** What the status said during that time. An answer that does not hang takes none of it. */
  async function pass(ms) {
    const said = new Set();
    for (let passed = 0; passed < ms; passed += STEP_MS) {
      await page.clock.runFor(STEP_MS);
      await settle();
      said.add(await page.getByRole("status").innerText());
    }
    return [...said];
  }
  const hang = (pattern) =>
    page.evaluate((hanging) => {
      window.hanging = hanging;
    }, pattern);
  async function wake() {
    await page.evaluate(() => window.wake());
    await page.clock.resume();
  }
  return { page, pass, hang, wake };
}

test("an inbox that hangs is no longer Live after five seconds, and is again once it answers", async () => {
  const { page, pass, hang, wake } = await openStopped();
  await hang(/./);
  expect(await pass(5000 + STEP_MS)).toEqual(["Live", "Not answering"]);
  expect(await page.getByRole("alert").innerText()).toContain("Not up to date");
  await wake();
  await expectText(page.getByRole("status"), "Live");
});

test("a slow search is waited for, and the inbox stays Live meanwhile", async () => {
  const { page, pass, hang, wake } = await openStopped();
  await hang(/v1\/causes/);
  await page.getByRole("searchbox").fill("disk");
  expect(await pass(12_000)).toEqual(["Live"]);
  await wake();
  await expectHeadlines(page, ["disk full"]);
});
