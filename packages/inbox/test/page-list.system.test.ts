// The list of causes, when there are many.
import { eventually } from "@failform/test-support/receiver";
import { expect, test } from "vitest";
import {
  button,
  contrastOf,
  expectHeadlines,
  expectText,
  headlines,
  link,
  signIn,
  visit,
} from "./browser.js";
import { sendBadNight } from "./sample.mjs";
import { minutesAgo, report, startInbox } from "./start.js";

/** Digits would not tell causes apart. */
const nameOf = (n) => `cause ${[...String(n)].map((digit) => "ghijklmnop"[digit]).join("")}`;
const names = (from, to) => Array.from({ length: to - from }, (_, n) => nameOf(from + n));
/** The first is the last seen. */
const many = (length, attributes) =>
  names(0, length).map((name, n) => report(name, { time: minutesAgo(n + 1), ...attributes }));
const scrollOf = (page) => page.evaluate(() => Math.round(scrollY));

async function open(reports, query = "", options = {}) {
  const inbox = await startInbox();
  await inbox.send(reports);
  const page = await visit(`${inbox.url}/${query}`, options);
  await page.locator("a.row-link").first().waitFor();
  return { ...inbox, page };
}

test("a link sorts by count, through sign-in, and the order outlasts a filter", async () => {
  const { url, send } = await startInbox({ tokens: { send: ["sender-key"], read: ["reader-key"] } });
  const reports = [report("often", { count: 9, time: minutesAgo(9) }), report("lately")];
  await send(reports, "", { authorization: "Bearer sender-key" });
  const page = await visit(`${url}/?sort=count`);
  await signIn(page, "reader-key");
  await expectHeadlines(page, ["often", "lately"]);
  await page.getByLabel("App", { exact: true }).selectOption("billing");
  await link(page, "Clear filters").click();
  await page.waitForURL(`${url}/?sort=count`);
  expect(await link(page, "Most reports").getAttribute("aria-current")).toBe("true");
  await link(page, "Last seen").click();
  await expectHeadlines(page, ["lately", "often"]);
});

test("lists have totals, and lead back to newer pages, also after a reload or from a pasted link", async () => {
  const { page, url } = await open(many(160));
  await page.getByRole("heading", { name: "160 open causes" }).waitFor();
  for (const from of [50, 100, 150]) {
    await link(page, "Older").click();
    await expectHeadlines(page, names(from, Math.min(from + 50, 160)));
  }
  const pasted = await visit(page.url());
  await page.reload();
  for (const from of [100, 50, 0]) {
    await link(page, "Newer").click();
    await expectHeadlines(page, names(from, from + 50));
  }
  await link(pasted, "Newest").click();
  await expectHeadlines(pasted, names(0, 50));
  await page.goto(`${url}/?view=reports`);
  await page.getByText("160 reports, latest first").waitFor();
});

test("no row moves under the pointer when causes come and go, and the page says that they wait", async () => {
  const { page, send, causes, resolve } = await open(many(10));
  const aimed = page.locator("li.cause").filter({ hasText: nameOf(2) });
  await aimed.hover();
  const box = await aimed.boundingBox();
  await resolve((await causes())[0].fingerprint);
  await Promise.all([
    page.waitForResponse(/sort=worst/),
    send([report("brand new", { count: 500 }), report("another")]),
  ]);
  await page.getByText("2 more causes will appear").waitFor();
  expect([await headlines(page), await aimed.boundingBox()]).toEqual([names(0, 10), box]);
  await page.getByRole("heading", { level: 1 }).hover();
  await page.getByRole("region", { name: "Worst now" }).getByText("brand new").waitFor();
  expect(await headlines(page)).toEqual(expect.arrayContaining(["brand new", "another"]));
});

test.each(["browser", "page"])(
  "the %s's Back restores the filters, the page and the scroll",
  async (whose) => {
    const back = (name) => (whose === "browser" ? page.goBack() : page.getByRole("link", { name }).click());
    const { page } = await open(many(120), "?status=all&source=billing");
    await link(page, "Older").click();
    const row = link(page, nameOf(80));
    await row.scrollIntoViewIfNeeded();
    const [list, scroll] = [page.url(), await scrollOf(page)];
    expect(scroll).toBeGreaterThan(1000);
    await row.click();
    await page.locator("li.report a").click();
    await page.getByText("Where and when").waitFor();
    await back("All reports of this cause");
    await page.waitForURL(/cause=.*source=billing/);
    await back("All causes");
    await eventually(async () => expect([page.url(), await scrollOf(page)]).toEqual([list, scroll]));
    await link(page, "Newer").click();
    await expectHeadlines(page, names(0, 50));
  },
);

test("Back puts the keyboard on the row that it left, below the worst cause", async () => {
  const { page } = await open([...many(30), report("big", { count: 99, time: minutesAgo(40) })]);
  for (let row = 0; row < 20; row++) await page.keyboard.press("j");
  const box = await link(page, nameOf(19)).boundingBox();
  await page.keyboard.press("Enter");
  await button(page, "Resolve").waitFor();
  await page.goBack();
  await eventually(async () =>
    expect(await page.evaluate(() => document.activeElement.textContent)).toBe(nameOf(19)),
  );
  expect(await link(page, nameOf(19)).boundingBox()).toEqual(box);
});

test("selected causes are resolved at once, in the filter's environment alone", async () => {
  const both = ["staging", "production"].flatMap((environment) => many(4, { environment }));
  const { page, causes } = await open(both, "?environment=staging");
  await page.getByLabel(`Select: ${nameOf(0)}`).dblclick();
  await page.getByLabel(`Select: ${nameOf(2)}`).check();
  await page.getByText("2 selected").waitFor();
  await button(page, "Resolve in staging").dblclick();
  await page.getByText("Resolved 2 causes in staging.").waitFor();
  await expectHeadlines(page, [nameOf(1), nameOf(3)]);
  expect(await causes("status=open&environment=production")).toHaveLength(4);

  await link(page, "Resolved").click();
  await expectHeadlines(page, [nameOf(0), nameOf(2)]);
  await page.getByLabel("Select all on this page").check();
  await button(page, "Reopen in staging").click();
  await page.getByText("No resolved cause matches").waitFor();
});

test("the keyboard alone selects, mutes and resolves, and what arrives meanwhile is not selected", async () => {
  const { page, causes, send } = await open(many(3));
  for (const key of "jxjjx") await page.keyboard.press(key);
  await button(page, "Mute in all environments").waitFor();
  for (const key of ["m", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.getByText("Muted 2 causes in all environments.").waitFor();
  expect((await causes("muted=true")).map(({ message }) => message)).toEqual([nameOf(0), nameOf(2)]);
  await expectText(page.locator("li.cause").first(), /Muted/);

  await page.keyboard.press("a");
  await send(report("brand new"));
  await page.getByText("1 more cause will appear when you clear the selection").waitFor();
  await page.keyboard.press("r");
  await expectHeadlines(page, ["brand new"]);
});

test("the muted have a list of their own, where they are unmuted", async () => {
  const { page, causes, call } = await open(many(3));
  await call(`/v1/causes/${(await causes())[1].fingerprint}/mute`, { method: "POST", body: '{"for":"1h"}' });
  await link(page, "Muted").click();
  await expectHeadlines(page, [nameOf(1)]);
  await page.keyboard.press("a");
  await button(page, "Unmute in all environments").click();
  await page.getByText("No muted causes").waitFor();
});

test("a repeated filter is shown and applied, and outlasts other filters", async () => {
  const { page, url } = await open(
    ["api", "agent", "web"].map((source, n) => report(`${source} is down`, { source, time: minutesAgo(n) })),
    "?source=api&source=web",
  );
  await expectHeadlines(page, ["api is down", "web is down"]);
  expect(await page.getByLabel("App", { exact: true }).locator(":checked").innerText()).toBe("2 apps");
  await page.getByRole("searchbox").fill("down");
  await page.waitForURL(`${url}/?source=api&source=web&q=down`);
  await link(page, "Remove the filter source: api").click();
  await expectHeadlines(page, ["web is down"]);
});

test("search finds the app, the environment and the hint", async () => {
  const { page } = await open([
    report("first", { source: "ledger" }),
    report("second", { environment: "canary" }),
    report("third", { data: { hint: "rotate the key" } }),
  ]);
  for (const [word, found] of [
    ["ledger", "first"],
    ["canary", "second"],
    ["rotate", "third"],
  ]) {
    await page.getByRole("searchbox").fill(word);
    await expectHeadlines(page, [found]);
  }
});

test("a fixed range is typed in the reader's zone, and means the same in another", async () => {
  const day = minutesAgo(3 * 1440).slice(0, 10);
  const { page } = await open(
    ["09", "11", "13"].map((hour, n) => report(nameOf(n), { time: `${day}T${hour}:00:00Z` })),
    "",
    { timezoneId: "Asia/Tokyo" },
  );
  await page.getByLabel("Time").selectOption("Fixed range");
  await page.getByLabel("From", { exact: true }).fill(`${day}T19:00`);
  await page.getByLabel("Until", { exact: true }).fill(`${day}T18:00`);
  await button(page, "Apply").click();
  await page.getByText("must end after it begins").waitFor();
  await page.getByLabel("Until", { exact: true }).fill(`${day}T21:00`);
  await button(page, "Apply").click();
  await expectHeadlines(page, [nameOf(1)]);

  const other = await visit(page.url(), { timezoneId: "UTC", viewport: { width: 320, height: 800 } });
  await expectHeadlines(other, [nameOf(1)]);
  expect(await other.getByLabel("From", { exact: true }).inputValue()).toBe(`${day}T10:00`);
  expect(await other.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  await other.getByLabel("Time").selectOption("Last 7 days");
  await other.waitForURL(/\?since=7d$/);
});

test("a time in the future says so", async () => {
  const { page } = await open([report("early", { time: minutesAgo(-150) })], "?view=reports");
  expect(await page.locator("li.report time").innerText()).toBe("in 2 h");
});

test("a line of facts stays within 200 characters, in the list and on a failure, where it unfolds", async () => {
  const details = Object.fromEntries([..."abcdef"].map((key) => [key, key.repeat(150)]));
  const data = { cause: { name: "Root", message: "down", cause: null, phase: null, details } };
  const { page, url } = await open(
    [..."abc"].map((id) => report("", { id, environment: id.repeat(200), data })),
  );
  expect(await page.locator(".tags").textContent()).toMatch(/^a.*b.*c.{0,200}$/);
  expect((await page.locator(".tags").textContent()).length).toBeLessThanOrEqual(200);
  await page.goto(`${url}/?report=a`);
  const facts = page.locator(".hero .facts");
  expect((await facts.innerText()).length).toBeLessThanOrEqual(200);
  await button(page, "Show the facts in full").click();
  expect(await facts.innerText()).toContain(details.f);
});

test("on a bad night the worst cause is on the first screen, though it is not among the 50 last seen", async () => {
  const { url } = await startInbox();
  await sendBadNight(url);
  for (const [width, colorScheme] of [
    [1280, "light"],
    [1280, "dark"],
    [320, "light"],
  ]) {
    const page = await visit(url, { viewport: { width, height: 760 }, colorScheme });
    const lead = page.getByRole("region", { name: "Worst now" }).locator(".lead");
    await expectText(lead, /orders database.*3 apps in production.*Possible cause.*v212 rolled out/s);
    await page.getByRole("heading", { name: "300 open causes" }).waitFor();
    expect((await headlines(page)).join()).not.toContain("orders database");
    const { y, height } = await lead.boundingBox();
    expect(y + height).toBeLessThan(760);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    await page.keyboard.press("a");
    await page.getByText("50 selected").waitFor();
    expect((await contrastOf(page)).faint).toEqual([]);
    await lead.getByRole("link").click();
    await expectText(page.getByRole("region", { name: "Root cause" }), /orders database/);
    await page.close();
  }
});
