// Working on one cause.
import { eventually } from "@failform/test-support/receiver";
import { expect, test } from "vitest";
import { button, contrastOf, expectHeadlines, expectText, link, signIn, styleOf, visit } from "./browser.js";
import { change, minutesAgo, report, startInbox } from "./start.js";

const TOKENS = { send: ["sender-key"], read: [{ name: "on-call", token: "reader-key" }, "nameless-key"] };
const AS_SENDER = { authorization: "Bearer sender-key" };
const AS_READER = { authorization: "Bearer reader-key" };

const region = (page, name) => page.getByRole("region", { name, exact: true });
const hero = (page) => region(page, "Root cause");
const inEach = (...environments) => environments.map((environment) => report("disk full", { environment }));

/** Opens the page of the one cause that `events` make. */
async function open(events, { query = "", options = {}, ...browser } = {}) {
  const inbox = await startInbox(options);
  await inbox.send(events, "", AS_SENDER);
  const read = async () => (await inbox.call("/v1/causes", { headers: AS_READER })).results[0];
  const { fingerprint } = await read();
  const page = await visit(`${inbox.url}/?cause=${fingerprint}${query}`, browser);
  const post = (verb, body) =>
    inbox.call(`/v1/causes/${fingerprint}/${verb}`, {
      method: "POST",
      body: JSON.stringify(body),
      headers: AS_READER,
    });
  const expectEach = (field, expected) =>
    eventually(async () =>
      expect(Object.fromEntries((await read()).episodes.map((one) => [one.environment, one[field]]))).toEqual(
        expected,
      ),
    );
  return { ...inbox, page, read, post, expectEach };
}

test("a call's link opens through sign-in, and Resolve there leaves the other environments open", async () => {
  const { page, expectEach } = await open(inEach("staging", "production"), {
    query: "&environment=staging",
    options: { tokens: TOKENS },
  });
  await signIn(page, "reader-key");
  await button(hero(page), "Resolve in staging").click();
  await button(hero(page), "Reopen in staging").waitFor();
  await expectEach("status", { staging: "resolved", production: "open" });
  await expectText(region(page, "Who did what"), /on-call resolved it in staging/);

  await link(page, "Clear filters").click();
  await button(hero(page), "Resolve in production").click();
  await button(hero(page), "Reopen in production and staging").click();
  await expectEach("status", { staging: "open", production: "open" });
});

test("each environment has its own buttons, and keeps its row", async () => {
  const { page, expectEach } = await open(inEach("staging", "production", undefined));
  await button(hero(page), "Resolve in 3 environments").waitFor();
  const panel = region(page, "In each environment");
  const names = await panel.locator("li > b").allInnerTexts();
  for (const name of names.slice(0, 2)) {
    await button(panel, `Resolve in ${name}`).click();
    await button(panel, `Reopen in ${name}`).waitFor();
    expect(await panel.locator("li > b").allInnerTexts()).toEqual(names);
    await button(panel, `Reopen in ${name}`).click();
    await button(panel, `Resolve in ${name}`).waitFor();
  }
  await button(panel, "Resolve in (no environment)").click();
  await expectEach("status", { staging: "open", production: "open", null: "resolved" });
  await button(panel, "Mute in staging").click();
  await button(panel, "For good").click();
  await expectEach("muted", { staging: true, production: false, null: false });
  await expectText(panel, /staging\s*Open\s*Muted.*muted for good/s);
});

test("Resolve leaves alone an environment that it did not name", async () => {
  const { page, send, expectEach } = await open(inEach("staging"));
  await button(page, "Resolve in staging").waitFor();
  await new Promise((held) => page.route(/causes\/[^/]+$/, () => void held()));
  await send(inEach("production"));
  await button(page, "Resolve in staging").click();
  await expectEach("status", { staging: "resolved", production: "open" });
});

test("a cause is muted for each span that is offered, and unmuted", async () => {
  const { page, read } = await open(inEach("staging"));
  for (const [words, hours] of [
    ["1 hour", 1],
    ["8 hours", 8],
    ["1 day", 24],
    ["7 days", 168],
  ]) {
    await button(page, "Mute in staging").click();
    await button(page, `For ${words}`).click();
    await eventually(async () =>
      expect((Date.parse((await read()).mutedUntil) - Date.now()) / 3_600_000).toBeCloseTo(hours, 0),
    );
  }
  await expectText(hero(page), /Muted until/);
  await button(page, "Unmute in staging").click();
  await hero(page).getByText("Muted until").waitFor({ state: "hidden" });
  expect((await read()).muted).toBe(false);
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Mute in staging");

  await button(page, "Mute in staging").click();
  await button(page, "For good").waitFor();
  await page.keyboard.press("Escape");
  await button(page, "For good").waitFor({ state: "hidden" });
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Mute in staging");
});

test.each([
  ["Resolve", "Reopen"],
  ["Assign to me", "Unassign me"],
])("a double click on %s does one thing, however it is made", async (name, opposite) => {
  const { page } = await open(inEach(undefined), { options: { tokens: TOKENS } });
  await signIn(page, "reader-key");
  await button(page, name).scrollIntoViewIfNeeded();
  // The page's time stands still, so that the second click is as late as a slow machine makes it.
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.evaluate(() => {
    const { fetch } = window;
    window.posts = 0;
    window.fetch = (path, init) => {
      if (init.method === "POST") window.posts++;
      return fetch(path, init);
    };
  });
  await button(page, name).dblclick();
  await button(page, opposite).waitFor();
  await page.clock.runFor(1000);
  await page.mouse.down();
  await page.mouse.up();
  await page.keyboard.press("Enter");
  expect(await page.evaluate(() => window.posts)).toBe(1);

  await page.clock.resume();
  await button(page, opposite).click();
  await button(page, name).waitFor();
});

test("a double click on what unfolds leaves it unfolded", async () => {
  const { page } = await open(inEach(undefined));
  await button(page, "Mute").dblclick();
  expect(await button(page, "For good").isVisible()).toBe(true);
});

test("an assignee, a runbook and notes are set, stay text, and go on record", async () => {
  const { page, read } = await open(inEach("production"), {
    options: { tokens: TOKENS },
    viewport: { width: 320, height: 800 },
  });
  await signIn(page, "reader-key");
  const markup = `<img src=x>${"W".repeat(60)}`;
  await button(page, "Assign: assignee").click();
  await page.getByRole("textbox", { name: "Assignee" }).fill(markup);
  await page.keyboard.press("Enter");
  await expectText(hero(page), /Assigned to <img src=x>/);

  await button(page, "Add: runbook").click();
  await page.getByRole("textbox", { name: "Runbook" }).fill("javascript:alert(1)");
  await page.keyboard.press("Enter");
  await page.getByText("Not changed").waitFor();
  await page.getByRole("textbox", { name: "Runbook" }).fill("https://wiki.test/disks");
  await button(page, "Save").click();
  expect(await link(hero(page), "https://wiki.test/disks").getAttribute("rel")).toBe("noreferrer");

  await page.getByRole("textbox", { name: "Note" }).fill(markup.repeat(20));
  await button(page, "Add note").click();
  await expectText(page.getByRole("list", { name: "Notes" }), /on-call.*<img src=x>/s);
  expect(await page.getByRole("textbox", { name: "Note" }).inputValue()).toBe("");
  await expectText(
    region(page, "Who did what"),
    /on-call added a note.*on-call set the runbook.*on-call assigned it to <img.*It opened in production/s,
  );
  expect(await page.locator("main img").count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);

  await button(page, "Change: runbook").click();
  await page.getByRole("textbox", { name: "Runbook" }).fill("");
  await button(page, "Save").click();
  await eventually(async () => expect(await read()).toMatchObject({ runbook: null, assignee: markup }));
});

test("what is being typed outlasts other people's changes and an outage, and sets off no shortcut", async () => {
  const { page, post } = await open(inEach("production"));
  await button(page, "Assign: assignee").click();
  await page.keyboard.type("stor");
  await page.getByRole("textbox", { name: "Note" }).pressSequentially("j/k max");
  await post("assign", { to: "network" });
  await post("notes", { text: "looking" });
  await post("resolve");
  await button(page, "Reopen in production").waitFor();
  await page.context().setOffline(true);
  await page.getByText("Not up to date").waitFor();
  await page.keyboard.type("ed out");
  await button(page, "Add note").click();
  await page.getByText("Not changed").waitFor();
  expect(await page.getByRole("textbox", { name: "Note" }).inputValue()).toBe("j/k maxed out");
  expect(await page.getByRole("textbox", { name: "Assignee" }).inputValue()).toBe("stor");
});

test("a token with a name has its own causes, and signing out leaves nothing behind", async () => {
  const { page, send } = await open(inEach("production"), { options: { tokens: TOKENS } });
  await send(report("no route"), "", AS_SENDER);
  await signIn(page, "reader-key");
  await button(page, "Assign to me").click();
  await button(page, "Unassign me").waitFor();
  await page.getByRole("link", { name: "All causes" }).click();
  await link(page, "Mine").click();
  await expectHeadlines(page, ["disk full"]);

  await button(page, "Sign out").click();
  await page.getByLabel("Read token").waitFor();
  expect(await page.content()).not.toContain("disk full");
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
  await Promise.all([page.waitForResponse(/v1\/me/), signIn(page, "nameless-key")]);
  await page.locator(".headline").click();
  await button(page, "Change: assignee").waitFor();
  expect(await page.getByRole("button", { name: /ssign.* me/ }).count()).toBe(0);
});

test.each(["light", "dark"])(
  "a change is only a possible cause, and is marked on the trends, in %s",
  async (colorScheme) => {
    const environment = "production";
    const { page } = await open(
      [
        change("<b>v2</b> rolled out", { environment, time: minutesAgo(8) }),
        report("disk full", { environment, time: minutesAgo(5) }),
        ...inEach("staging"),
      ],
      { colorScheme },
    );
    const guesses = region(page, "Possible causes");
    await expectText(guesses, /not proven.*min before: <b>v2<\/b> rolled out.*the same app/s);
    expect(await styleOf(guesses, "borderTopStyle")).toBe("dashed");
    expect(await hero(page).innerText()).not.toContain("rolled out");
    expect(await page.locator(".change-mark").textContent()).toMatch(/^Possible cause.*rolled out/);
    expect((await contrastOf(page)).faint).toEqual([]);
    await page.getByRole("link", { name: "All causes" }).click();
    await page
      .locator("li.cause")
      .getByRole("img", { name: /1 change marked as a possible cause/ })
      .waitFor();
    expect(await page.locator("li.cause .change-mark").count()).toBe(1);
  },
);

test("First seen is exact whatever the filter, while the subjects follow it and are counted", async () => {
  const first = new Date(Date.now() - 3 * 86_400_000);
  const { page } = await open(
    [
      report("disk full", { source: "old", subject: "elsewhere", time: first.toISOString() }),
      ...Array.from({ length: 60 }, (_, n) => report("disk full", { subject: `job/${n}` })),
    ],
    { query: "&source=billing", timezoneId: "UTC" },
  );
  await expectText(
    region(page, "History"),
    new RegExp(`First seen\\s.*${first.toISOString().slice(11, 19)} UTC`),
  );
  await expectText(region(page, "What it hit"), /60 subjects.*and 50 more/s);
  expect(await region(page, "What it hit").innerText()).not.toContain("elsewhere");
  await page.getByRole("searchbox").fill("nothing like it");
  await page.getByText("No report of this cause matches these filters").waitFor();
});

test("a link to a cause that is gone says so", async () => {
  const { url } = await startInbox();
  const page = await visit(`${url}/?cause=2:0123456789abcdef`);
  await expectText(page.getByRole("main"), /There is no such cause/);
});

test.each([
  ["Spiking", { time: minutesAgo(30) }, { count: 500 }, "It spiked in production"],
  ["Returned", { time: minutesAgo(600) }, {}, "It returned after a quiet time in production"],
  ["Began in canary", { time: minutesAgo(80) }, { environment: "canary" }, "It opened in canary"],
])("a cause is marked %s, on its page and in the list", async (mark, first, later, entry) => {
  const { page, send } = await open([report("disk full", { environment: "production", ...first })]);
  await hero(page).waitFor();
  expect(await hero(page).innerText()).not.toContain(mark);
  await send(report("disk full", { environment: "production", ...later }));
  await expectText(hero(page), mark);
  await expectText(region(page, "Who did what"), entry);
  await page.getByRole("link", { name: "All causes" }).click();
  await expectText(page.locator("li.cause"), mark);
});

test("a cause that resolved itself after a quiet time says so", async () => {
  const { page } = await open(inEach("production"), { options: { resolveAfterMs: 1000 } });
  await expectText(hero(page), "Resolved itself");
  await expectText(page.locator(".redirection"), "It resolved itself after a quiet time");
});
