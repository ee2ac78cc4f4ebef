import { join } from "node:path";
import { run, scratch } from "@failform/test-support/executables";
import { eventually } from "@failform/test-support/receiver";
import { execa } from "execa";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { contrastOf, expectHeadlines, headlines, styleOf, visit } from "./browser.js";
import { loadMany, stallUpgrade } from "./old-database.js";
import { nodeFailure, sampleReports } from "./sample.mjs";
import { minutesAgo, recovery, report, startInbox } from "./start.js";

test("the empty state's commands work, and what they send appears without a reload", async () => {
  const { url } = await startInbox({ prefix: "/failures" });
  const page = await visit(url);
  await page.getByText("No failures have been reported yet").waitFor();
  const [curl, failform] = await page.locator("pre").allTextContents();
  await execa("sh", ["-c", curl], { env: { no_proxy: "127.0.0.1" } });
  await expectHeadlines(page, ["disk full"]);
  await run("failform", failform.split(" ").slice(1));
  await expectHeadlines(page, [expect.stringContaining("/no/such/folder"), "disk full"]);
});

test("causes come first, with count, trend and apps, and lead to their reports", async () => {
  const { url, send } = await startInbox();
  await send(sampleReports());
  const page = await visit(url);
  const row = page.locator("li.cause").first();
  expect(await row.innerText()).toMatch(
    /RegistryUnreachable.*workflow-runner\s*212.*release-api\s*87.*device-agent\s*31.*330/s,
  );
  expect(await row.getByRole("img").getAttribute("aria-label")).toMatch(/^330 reports since/);
  await row.locator(".headline").click();
  await page.getByRole("link", { name: "device-agent 31" }).click();
  await page
    .getByRole("link", { name: /TestFailed/ })
    .first()
    .click();

  await page.getByText("How it failed").waitFor();
  expect(await page.getByRole("region", { name: "Root cause" }).innerText()).toMatch(
    /refused the connection.*phase\s*pull.*check that the registry.*Trying to pull/s,
  );
  expect(await page.locator(".panel > .chain .name").allTextContents()).toEqual([
    "TestFailed",
    "ErrImagePull",
    "RegistryUnreachable",
  ]);
});

test("a possible cause and a suppressed failure are set apart, in words and in looks", async () => {
  const { url, send } = await startInbox();
  await send(nodeFailure, "?id=1");
  const page = await visit(`${url}/?report=1`);
  const [root, possible, suppressed] = ["Root cause", "Possible cause", "Also failed"].map((name) =>
    page.getByRole("region", { name }),
  );
  expect(await root.innerText()).not.toMatch(/FinalizationFailed|UncordonFailed/);
  expect(await possible.innerText()).toMatch(/not proven.*FinalizationFailed/s);
  expect(await suppressed.innerText()).toMatch(/not a cause.*UncordonFailed/s);
  expect(await styleOf(possible, "borderTopStyle")).toBe("dashed");
  expect(
    new Set(await Promise.all([root, possible, suppressed].map((one) => styleOf(one, "backgroundColor"))))
      .size,
  ).toBe(3);
});

test("filters live in the URL, through a reload and the back button", async () => {
  const { url, send } = await startInbox();
  await send([
    report("disk full", { source: "api" }),
    report("disk slow", { source: "agent" }),
    report("no route", { source: "agent" }),
  ]);
  const page = await visit(url);
  await page.getByLabel("App", { exact: true }).selectOption("agent");
  await page.getByRole("searchbox").fill("disk");
  await page.waitForURL(`${url}/?source=agent&q=disk`);
  await page.reload();
  await expectHeadlines(page, ["disk slow"]);
  expect(await page.getByRole("searchbox").inputValue()).toBe("disk");
  await page.goBack();
  await eventually(async () =>
    expect([(await headlines(page)).length, await page.getByRole("searchbox").inputValue()]).toEqual([2, ""]),
  );
  await page.goto(`${url}/?q=nothing`);
  await page.getByText("No open cause matches these filters").waitFor();
  await page.goto(`${url}/?since=soon`);
  expect(await page.getByRole("alert").innerText()).toContain("since: give a time");
});

test("a folded report says what it stands for, and its samples lead back to it", async () => {
  const { url, send } = await startInbox();
  await send(
    report("down", { count: 99_999, lasttime: new Date().toISOString(), subjects: '["job/2","<b>"]' }),
  );
  const page = await visit(url);
  await page.getByText("99,999 reports from 1 app").waitFor();
  await page.locator(".headline").click();
  await page.getByText("Stands for 99,999 failures").waitFor();
  await page.getByRole("link", { name: /JobFailed/ }).click();
  const repeats = page.getByRole("region", { name: "Repeats" });
  expect(await repeats.innerText()).toMatch(/stands for 99,999 failures.*job\/2\s*<b>/is);
  await repeats.getByRole("link", { name: "job/2" }).click();
  await page.waitForURL(/subject=job%2F2/);
  await page.locator("li.report").waitFor();
});

test("long lists end in how many more there are, and an unlisted value can be typed", async () => {
  const { url, send } = await startInbox();
  await send(Array.from({ length: 1000 }, (_, n) => report("down", { source: `app-${n}` })));
  const page = await visit(url);
  await page.getByText("1,000 reports from 1,000 apps").waitFor();
  await page.getByText("and 996 more").waitFor();
  await page.locator(".headline").click();
  await page.getByText("and 990 more").waitFor();
  await page.getByLabel("App", { exact: true }).selectOption({ label: "and 800 more: type one…" });
  await page.getByRole("textbox", { name: "App" }).fill("app-999");
  await page.keyboard.press("Enter");
  await page.waitForURL(/source=app-999/);
  await eventually(async () =>
    expect(await page.locator("li.report").allInnerTexts()).toEqual([expect.stringContaining("app-999")]),
  );
  expect(await page.getByLabel("App", { exact: true }).inputValue()).toBe("app-999");
});

test("while reports cannot be stored, the page says why and shows what it has", async () => {
  const path = join(scratch(), "inbox.db");
  const { url, send } = await startInbox({ database: `sqlite:${path}` });
  await send(report("earlier"));
  const other = new Libsql(path, { timeout: 30_000 });
  for (const table of ["reports", "probe"])
    other.exec(
      `create trigger no_${table} before insert on inbox_${table} begin select raise(fail, 'no'); end`,
    );
  await send(report("later"));
  const page = await visit(url);
  expect(await page.getByRole("alert").innerText()).toContain("not being stored: the inbox cannot write");
  await expectHeadlines(page, ["earlier"]);
  expect(await page.getByRole("status").innerText()).toBe("Live");
});

test("the keyboard alone finds and resolves a cause, and rows hold still under it", async () => {
  const { url, send, causes } = await startInbox();
  await send(report("older"));
  await send(report("newer"));
  const page = await visit(url);
  await expectHeadlines(page, ["newer", "older"]);
  for (const key of ["/", "Escape", "j", "j"]) await page.keyboard.press(key);
  await send(report("older"));
  await page.getByText("3 reports from 1 app").waitFor();
  expect(await headlines(page)).toEqual(["newer", "older"]);

  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Resolve" }).waitFor();
  await eventually(async () => {
    await page.keyboard.press("Tab");
    expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Resolve");
  });
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Reopen" }).waitFor();
  expect(await causes("status=resolved")).toMatchObject([{ message: "older" }]);
});

test("a cause's page says why its reports are together", async () => {
  const { url, send, causes } = await startInbox();
  const stack = "    at totalOf (/srv/app/orders.js:3:9)";
  const reasons = [
    [{ message: "connect ECONNREFUSED 127.0.0.1:5432" }, /same culprit.*Culprit\s*localhost:5432/s],
    [{ message: "user 31 has no billing profile" }, /apart from the numbers.*user # has no billing profile/s],
    [{ name: "TypeError", message: "x is null", cause: null, phase: null, stack }, /same place.*totalOf/s],
    [{ message: "it failed" }, /may be several faults/],
    [{ message: "off by one", groupKey: "ledger" }, /same group key.*ledger/s],
  ];
  const page = await visit(url);
  for (const [index, [failure, reason]] of reasons.entries()) {
    await send(failure, `?source=app-${index}`);
    const [{ fingerprint }] = await causes(`source=app-${index}`);
    await page.goto(`${url}/?cause=${fingerprint}`);
    expect(await page.getByRole("region", { name: "Why these reports are together" }).innerText()).toMatch(
      reason,
    );
  }
});

test("the keyboard alone merges a related cause in, and takes it out again", async () => {
  const { url, send, causes } = await startInbox();
  await send([5432, 6379].map((port) => report(`dial tcp db:${port}: connect: connection refused`)));
  const [{ fingerprint }] = await causes("q=db:5432");
  const page = await visit(`${url}/?cause=${fingerprint}`);
  const press = async (name) => {
    await page.getByRole("button", { name }).waitFor();
    await eventually(async () => {
      await page.keyboard.press("Tab");
      expect(await page.evaluate(() => document.activeElement.ariaLabel)).toMatch(name);
    });
    await page.keyboard.press("Enter");
  };
  expect(await page.getByRole("list", { name: "Related causes" }).innerText()).toMatch(
    /db:6379.*also names db/s,
  );
  await press(/^Merge here: .*db:6379/);
  await page.getByText("No other cause began with this one").waitFor();
  await page.locator("li.report").nth(1).waitFor();
  expect(await page.evaluate(() => document.activeElement.textContent)).toMatch(/^Why these reports/);
  expect(await causes()).toMatchObject([{ fingerprint, count: 2 }]);

  await press(/^Unmerge: .*db:6379/);
  await page.getByRole("list", { name: "Related causes" }).waitFor();
  expect(await causes()).toHaveLength(2);
});

test.each(["words", "fingerprint", "link"])(
  "a cause is merged into one that is picked by its %s",
  async (how) => {
    const { url, send, causes } = await startInbox();
    await send([
      report("ripe pears", { time: minutesAgo(60) }),
      ...[..."abcdefg"].map((name) => report(`cause ${name}`)),
    ]);
    const [[pears], [own]] = [await causes("q=pears"), await causes()];
    const page = await visit(`${url}/?cause=${own.fingerprint}`);
    await page.getByRole("button", { name: "Merge this cause into another" }).click();
    await page.getByText("There are more").waitFor();
    expect(await page.getByRole("list", { name: "Causes to merge into" }).innerText()).not.toContain(
      own.message,
    );
    const link = `${url}/?${new URLSearchParams({ cause: pears.fingerprint, since: "1h" })}`;
    await page
      .getByLabel("The cause to merge into")
      .fill({ words: "Pears", fingerprint: pears.fingerprint, link }[how]);
    await page.getByRole("button", { name: "Merge into it: ripe pears" }).click();

    await page.getByText(`“${own.message}” is merged into this cause`).waitFor();
    await page.reload();
    expect(await page.locator(".hero .message").innerText()).toBe("ripe pears");
    await page.locator("li.report").nth(1).waitFor();
    await page.getByRole("link", { name: "All causes" }).click();
    await page.getByText("+1 merged").waitFor();
  },
);

test("a merge that the inbox refuses says why", async () => {
  const { url, send, causes, merge } = await startInbox();
  await send(["a", "b", "c"].map((name) => report(name)));
  const [own, picked, third] = await causes();
  const page = await visit(`${url}/?cause=${own.fingerprint}`);
  await page.getByRole("button", { name: "Merge this cause into another" }).click();
  // Someone else is quicker, and the page has not yet heard.
  await new Promise((held) => page.route(/causes\/[^/]+$/, () => void held()));
  await merge(own.fingerprint, third.fingerprint);
  await page.getByRole("button", { name: `Merge into it: ${picked.message}` }).click();
  expect(await page.getByText("Not changed").innerText()).toContain("unmerge it first");
});

test("during an upgrade the page says how far it is, and then an old link opens", async () => {
  const database = `sqlite:${join(scratch(), "inbox.db")}`;
  const old = await loadMany(database, 200);
  const release = await stallUpgrade(database);
  const { url } = await startInbox({ database });
  const linkOf = (id) => `${url}/?cause=${old.reports.find((one) => one.id === id).fingerprint}`;
  const page = await visit(linkOf("user-1"));
  await page.getByRole("progressbar", { name: /regrouping its stored reports: [1-9]\d% done/ }).waitFor();
  expect(await page.getByRole("status").innerText()).toBe("Upgrading");

  await release();
  await page.getByText("is now part of this one").waitFor();
  expect(await page.getByRole("region", { name: "History" }).innerText()).toMatch(/Reports\s*600/);
  await page.locator("li.report").first().waitFor();
  await page.goto(linkOf("user-4"));
  await page.getByText("An earlier release grouped them").waitFor();
  await page.getByText("New reports like these go there").waitFor();
});

test.each(["pointer", "keyboard"])("reports hold still under the %s, which is said", async (device) => {
  const { url, send } = await startInbox();
  await send(report("down", { subject: "first" }));
  const page = await visit(`${url}/?view=reports`);
  const rows = page.locator("li.report");
  await rows.waitFor();
  await (device === "pointer" ? rows.hover() : page.keyboard.press("j"));
  await send(report("down", { subject: "second" }));
  await page.getByText("Newer reports appear").waitFor();
  expect(await rows.allInnerTexts()).toEqual([expect.stringContaining("first")]);
  await (device === "pointer" ? page.getByRole("heading").hover() : page.keyboard.press("Escape"));
  await page.getByText("second").waitFor();
  expect(await page.getByText("Newer reports appear").count()).toBe(0);
});

test("during a slow search, the earlier results do not pass for its answer", async () => {
  const { url, send } = await startInbox();
  await send([report("disk full"), report("no route")]);
  const page = await visit(url);
  await page.getByText("2 open causes").waitFor();
  let answer = () => {};
  const answered = new Promise((resolve) => {
    answer = resolve;
  });
  await page.route(/q=disk/, (route) => answered.then(() => route.continue()));
  await page.getByRole("searchbox").fill("disk");
  await page.getByText("These are the earlier results").waitFor();
  answer();
  await expectHeadlines(page, ["disk full"]);
  expect(await page.getByText("These are the earlier results").count()).toBe(0);
});

test("a search whose words change is dropped, which does not pass for an outage", async () => {
  const { url, send } = await startInbox();
  await send([report("disk full"), report("no route")]);
  const page = await visit(url);
  await page.getByText("2 open causes").waitFor();
  const status = await page.getByRole("banner").innerText();
  await page.route(/q=/, () => {});
  await Promise.all([page.waitForRequest(/q=disk/), page.getByRole("searchbox").fill("disk")]);
  const [dropped] = await Promise.all([
    page.waitForEvent("requestfailed"),
    page.getByRole("searchbox").fill("route"),
  ]);
  expect(dropped.url()).toContain("q=disk");
  expect(await page.getByRole("banner").innerText()).toBe(status);
});

test.each([320, 1280])("reported text stays text, and 16 KiB of it fits %i pixels", async (width) => {
  const { url, send, causes, merge } = await startInbox();
  const markup = '<img src=x onerror="document.title=1"><b id="made">';
  const long = markup + "W".repeat(16_384);
  const wide = long.slice(0, 250);
  let nested = { message: wide };
  for (let depth = 0; depth < 14; depth++)
    nested = { message: "x", [depth % 2 ? "errors" : "suppressed"]: [nested] };
  const cause = {
    name: wide,
    message: long,
    phase: wide,
    hint: wide,
    excerpt: long,
    details: { [wide]: wide },
    possibleCause: nested,
  };
  await send(
    report("", {
      id: markup,
      source: wide,
      subject: wide,
      environment: wide,
      data: { message: long, phase: wide, cause },
    }),
  );
  const [{ fingerprint }] = await causes();
  await send({ name: wide, message: long, groupKey: wide }, "?source=keyed&time=2020-01-01T00:00:00Z");
  await merge((await causes("source=keyed"))[0].fingerprint, fingerprint);
  const page = await visit(url, { viewport: { width, height: 800 } });

  for (const query of [{}, { view: "reports", subject: wide }, { cause: fingerprint }, { report: markup }]) {
    await page.goto(`${url}/?${new URLSearchParams(query)}`);
    await page.locator("a.row-link, .chain").first().waitFor();
    expect(await page.locator("main").innerText()).toContain("<img src=x");
    expect(await page.locator("main img, #made").count()).toBe(0);
    expect([query, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([query, width]);
    // Unfolded, the message is many screens high; and each level of nesting would take from its width.
    const blocks = await page
      .locator(".row-link, .message, .excerpt")
      .evaluateAll((all) => all.map((block) => [block.clientWidth, block.clientHeight]));
    expect(blocks.filter(([across, down]) => across < 120 || down > 1200)).toEqual([]);
  }
  await page
    .getByRole("button", { name: /^Show all/ })
    .first()
    .click();
  expect(await page.locator(".hero .message").textContent()).toBe(long);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
});

test.each(["light", "dark"])("in %s, all text has a contrast of 4.5 or more", async (colorScheme) => {
  const { url, send, causes, merge } = await startInbox();
  await send(sampleReports());
  const [one, other] = await causes();
  await merge(other.fingerprint, one.fingerprint);
  const page = await visit(url, { colorScheme });
  for (const [query, ready] of [
    ["", ".headline"],
    [`?cause=${other.fingerprint}`, ".other"],
    ["?report=sample-4-0", ".possible"],
  ]) {
    await page.goto(`${url}/${query}`);
    await page.locator(ready).first().waitFor();
    const { faint, pageLight } = await contrastOf(page);
    expect(faint).toEqual([]);
    expect(pageLight > 0.5).toBe(colorScheme === "light");
  }
});

test("a cause shows which subjects have recovered, and then that this resolved it", async () => {
  const { url, send, causes } = await startInbox();
  const prod = { environment: "prod" };
  const subjects = ["deployment/web", "deployment/api", "<img src=x>"];
  await send(subjects.map((subject) => report("image not found", { subject, time: minutesAgo(5), ...prod })));
  await send(recovery("deployment/web", prod));
  const page = await visit(`${url}/?cause=${(await causes())[0].fingerprint}`);
  expect(await page.getByRole("region", { name: "Recovery" }).innerText()).toMatch(
    /1 of 3 subjects recovered.*Still failing.*<img src=x>.*deployment\/api.*Recovered.*deployment\/web/is,
  );
  await send(subjects.map((subject) => recovery(subject, prod)));
  await page.getByText("Resolved because all that it hit has recovered").waitFor();
  expect(await page.getByRole("region", { name: "Recovery" }).count()).toBe(0);
  await page.getByRole("button", { name: "Reopen" }).click();
  await page.getByText("Resolved because").waitFor({ state: "hidden" });
});

test("a report from CI shows its commit, and links its run only if that is a web address", async () => {
  const { url, send } = await startInbox();
  const runurl = `${url}/healthz?job=${"long".repeat(80)}`;
  const others = ["javascript:alert(1)", "https://ci.example@other.example/", "<b>run</b>"];
  await send(
    [runurl, ...others].map((text, n) => report("a", { id: `${n}`, commit: "ffac537", runurl: text })),
  );
  const page = await visit(`${url}/?report=0&from=billing`);
  await page.getByText("ffac537").waitFor();
  const [tab] = await Promise.all([
    page.context().waitForEvent("page"),
    page.getByRole("link", { name: runurl }).click(),
  ]);
  await tab.waitForURL(runurl);
  for (const [n, text] of others.entries()) {
    await page.goto(`${url}/?report=${n + 1}&from=billing`);
    await page.getByText(text).waitFor();
    expect(await page.getByRole("link", { name: text }).count()).toBe(0);
  }
});

test("it asks for the read token, and keeps it out of the URL", async () => {
  const { url, send } = await startInbox({ tokens: { send: ["sender-key"], read: ["reader-key"] } });
  await send(report("disk full"), "", { authorization: "Bearer sender-key" });
  const page = await visit(`${url}/?q=disk`);
  await page.getByLabel("Read token").fill("sender-key");
  await page.keyboard.press("Enter");
  await page.getByText("that is the other kind").waitFor();
  await page.getByLabel("Read token").fill("reader-key");
  await page.keyboard.press("Enter");
  await expectHeadlines(page, ["disk full"]);
  expect(page.url()).toBe(`${url}/?q=disk`);
});

test("while the inbox is away, what it showed stays and is marked as old", async () => {
  const { url, send } = await startInbox();
  await send(report("disk full"));
  const page = await visit(url);
  await expectHeadlines(page, ["disk full"]);
  await page.context().setOffline(true);
  await page.getByText("Not up to date").waitFor();
  expect([await headlines(page), await page.getByRole("status").innerText()]).toEqual([
    ["disk full"],
    "Reconnecting",
  ]);
  await page.context().setOffline(false);
  await page.getByText("Not up to date").waitFor({ state: "hidden" });
});
