import { expect, test } from "vitest";
import { contrastOf, styleOf, visit } from "./browser.js";
import { minutesAgo, report, startInbox } from "./start.js";

const OWN = "In the app's own code";
const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
const traceparent = `00-${TRACE}-00f067aa0ba902b7-01`;

const stackOf = (...frames) => frames.map((frame) => `    ${frame}`).join("\n");
const level = (name, stack, cause = null) => ({ name, message: "it broke", phase: null, cause, stack });
const hero = (page) => page.getByRole("region", { name: "Root cause" });
const framesIn = async (part, name) =>
  (await part.getByRole("list", { name }).getByRole("listitem").allInnerTexts()).map((row) =>
    row.trim().replace(/\n+/g, " | "),
  );

async function open(reports, options) {
  const { url, send } = await startInbox({ prefix: "/failures" });
  await send(reports);
  const page = await visit(`${url}/?report=${reports[0].id}`, options);
  await hero(page).waitFor();
  return page;
}

test.each([
  [
    "V8",
    stackOf(
      "at Query.run (/app/node_modules/@db/pg/query.js:5:1)",
      "via Pool.query (/app/lib/pg/pool.js:45:11)",
      "at async totalOf (/app/(shop)/orders.js:3:9)",
      "at file:///app/main.js:8:1",
      "at run (node:internal/main:1:2)",
    ),
    ["async totalOf | /app/(shop)/orders.js:3:9", "(anonymous) | file:///app/main.js:8:1"],
  ],
  [
    "Firefox",
    "pay@https://shop.test/a.js:1:2\n    via send@https://shop.test/b.js:3:4\n@https://shop.test/a.js:5:6",
    ["pay | https://shop.test/a.js:1:2", "(anonymous) | https://shop.test/a.js:5:6"],
  ],
  [
    "Python, innermost first",
    stackOf(
      'via File "/x/db.py", line 3, in connect',
      'File "/app/a.py", line 7, in load',
      'File "/app/b.py", line 1, in <module>',
    ),
    ["load | /app/a.py:7", "<module> | /app/b.py:1"],
  ],
  [
    "Python's own order",
    `Traceback (most recent call last):
  File "/app/b.py", line 1, in <module>
    load()
  File "/app/a.py", line 7, in load
    db.connect()
    ^^^^^^^^^^^^
  File "/venv/site-packages/db.py", line 3, in connect
    raise Down()`,
    ["load | /app/a.py:7 | db.connect()", "<module> | /app/b.py:1 | load()"],
  ],
  [
    "Java",
    stackOf(
      "at org.postgresql.Driver.connect(Driver.java:9)",
      "at shop.Orders.total(Orders.java:41) ~[shop.jar:1.0]",
      "at java.base/java.lang.Thread.run(Thread.java:833)",
      "... 12 more",
    ),
    ["shop.Orders.total | Orders.java:41"],
  ],
  [
    "Go",
    stackOf("at panic (/usr/local/go/src/runtime/panic.go:9)", "at main.(*Cart).Total (/src/cart.go:12)"),
    ["main.(*Cart).Total | /src/cart.go:12"],
  ],
  [
    ".NET",
    stackOf("at System.Int32.Parse(String s)", "at Shop.Cart.Add(Int32 id) in C:\\src\\Cart.cs:line 21"),
    ["Shop.Cart.Add(Int32 id) | C:\\src\\Cart.cs:21"],
  ],
  [
    "Ruby",
    stackOf("/var/gems/pg/pg.rb:1:in `exec'", "via /app/db.rb:2:in 'run'", "/app/cart.rb:4:in 'Cart#total'"),
    ["Cart#total | /app/cart.rb:4"],
  ],
  [
    "PHP",
    "#0 /app/vendor/db/Db.php(3): Db->run()\n#1 /app/Cart.php(17): Cart->total()",
    ["Cart->total() | /app/Cart.php:17"],
  ],
])("a stack of %s shows the app's own frames first, and all of it on a click", async (_, stack, expected) => {
  const page = await open([report("", { data: level("Broke", stack) })]);
  expect(await framesIn(hero(page), OWN)).toEqual(expected);
  const whole = page.locator(".whole-stack");
  expect(await whole.isVisible()).toBe(false);
  await page.getByText("Whole stack").click();
  expect(await whole.innerText()).toBe(stack);
  expect(await styleOf(whole.locator(".foreign").first(), "color")).not.toBe(await styleOf(whole, "color"));
});

test("a stack with none of the app's frames shows its top, and one with no frames its text", async () => {
  const frames = [..."abcde"].map((name) => `at ${name} (/app/node_modules/pg/${name}.js:1:1)`);
  const data = level("Outer", "0x7f3a <b>libc</b> + 41", level("Inner", stackOf(...frames)));
  const page = await open([report("", { data })]);
  expect((await framesIn(hero(page), "Top of the stack")).map((row) => row[0])).toEqual([..."abc"]);
  expect(await page.locator(".chain").innerText()).toContain("0x7f3a <b>libc</b> + 41");
});

test("the app's frames of a level above stand with the root cause, and no frame is shown twice", async () => {
  const driver = level("DriverError", stackOf("via connect (/app/lib/pg.js:1:1)"), level("Refused"));
  const main = "at main (/app/main.js:9:1)";
  const query = level("QueryFailed", stackOf("at load (/app/orders.js:3:9)", main), driver);
  const data = level("CheckoutFailed", stackOf("at checkout (/app/cart.js:5:1)", main), query);
  const page = await open([report("", { data })]);
  expect(await hero(page).innerText()).toMatch(/Refused.*from QueryFailed/s);
  expect(await framesIn(hero(page), OWN)).toEqual(["load | /app/orders.js:3:9", "main | /app/main.js:9:1"]);
  expect(await page.locator(".function").allInnerTexts()).toEqual(["load", "main", "checkout", "connect"]);
});

test("the others of a trace are listed in time order, and each leads to its page", async () => {
  const at = (ms) => ({ traceparent, time: new Date(Date.UTC(2024, 0, 1, 12) + ms).toISOString() });
  const page = await open([
    report("bad gateway", { source: "web", ...at(0) }),
    report("gave up", { source: "mail", ...at(3000) }),
    report("no stock", { source: "stock", ...at(-120) }),
    report(`only mentions ${TRACE}`, { ...at(5), traceparent: traceparent.replace("4bf9", "aaaa") }),
    report("long before", at(-7_200_000)),
  ]);
  const trace = page.getByRole("region", { name: "Also failed in this trace" });
  await trace.waitFor();
  expect(await trace.getByRole("listitem").allInnerTexts()).toEqual([
    expect.stringMatching(/^stock.*no stock.*120 ms earlier$/s),
    expect.stringMatching(/^mail.*gave up.*3 s later$/s),
  ]);
  await trace.getByRole("link", { name: "no stock" }).click();
  await hero(page).getByText("no stock").waitFor();
  await page.getByRole("link", { name: TRACE }).click();
  await page.getByText("Root cause: long before").waitFor();
});

test.each([
  [13, "And 2 more after these."],
  [60, "and maybe more before"],
])("a trace of %i reports says that there are more than it shows", async (length, words) => {
  const page = await open(Array.from({ length }, () => report("down", { traceparent, time: minutesAgo(1) })));
  const trace = page.getByRole("region", { name: "Also failed in this trace" });
  expect(await trace.innerText()).toContain(words);
  expect(await trace.getByRole("listitem").count()).toBe(10);
});

test("a report that is alone in its trace has no box for the others", async () => {
  const { url, send } = await startInbox();
  await send(report("down", { id: "1", traceparent }));
  const page = await visit(url);
  await page.route(new RegExp(`q=${TRACE}`), (route) => route.abort());
  await page.goto(`${url}/?report=1`);
  const failure = page.getByText("The other reports of its trace cannot be shown");
  await failure.waitFor();
  // Its going shows that the answer has been drawn.
  await page.unrouteAll();
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await failure.waitFor({ state: "hidden" });
  expect(await page.getByRole("region", { name: "Also failed in this trace" }).count()).toBe(0);
});

test("an alert shows its release, and links its runbook and query only if they are web addresses", async () => {
  const generatorurl = `http://prometheus.test/graph?g0.expr=${"up%3D%3D0".repeat(60)}`;
  const page = await open([
    report("down", { release: "web@1.4.2", runbookurl: "https://wiki.test/down", generatorurl }),
    report("down", { id: "odd", runbookurl: "javascript:alert(1)", generatorurl: "https://a.test@b.test/" }),
  ]);
  const origin = page.getByRole("region", { name: "Where and when" });
  const outward = () => origin.locator("a[target]").evaluateAll((links) => links.map(({ href }) => href));
  expect(await origin.innerText()).toMatch(
    /Release\s*web@1.4.2.*Runbook.*Query\s*http:\/\/prometheus.test\//s,
  );
  expect(await outward()).toEqual(["https://wiki.test/down", generatorurl]);
  await page.goto(new URL("?report=odd", page.url()).href);
  expect(await origin.innerText()).toMatch(/javascript:alert\(1\).*https:\/\/a.test@b.test\//s);
  expect(await outward()).toEqual([]);
});

test.each([
  [320, "dark"],
  [1280, "light"],
])("long stacks and traces stay text, fit %i pixels and can be read in %s", async (width, colorScheme) => {
  const wide = `<img src=x>${"W".repeat(150)}`;
  const frames = Array.from({ length: 30 }, (_, n) => `${n % 2 ? "via" : "at"} ${wide} (/${wide}.js:${n}:1)`);
  const page = await open(
    [
      report("", { traceparent, data: level(wide, stackOf(...frames), level("Refused")) }),
      report(wide, { traceparent, source: wide }),
    ],
    { viewport: { width, height: 800 }, colorScheme },
  );
  await page.getByRole("region", { name: "Also failed in this trace" }).waitFor();
  expect(await hero(page).innerText()).toContain("and 5 more");
  await page.getByText("Whole stack: 30 frames").click();
  expect(await page.locator("main img").count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  expect((await contrastOf(page)).faint).toEqual([]);
});

test("an alert's cause links its runbook, and says why the causes that name its target are related", async () => {
  const { url, call, send, causes } = await startInbox();
  await send(report("dial tcp db:5432: connect: connection refused"));
  const labels = { alertname: "InstanceDown", instance: "db:9100" };
  const alerts = [{ status: "firing", labels, annotations: { runbook_url: "https://wiki.test/down" } }];
  await call("/v1/alertmanager", { method: "POST", body: JSON.stringify({ alerts }) });
  const [{ fingerprint }] = await causes("source=alertmanager");
  const page = await visit(`${url}/?cause=${fingerprint}`);
  expect(await page.locator(".hint a").getAttribute("href")).toBe("https://wiki.test/down");
  expect(await page.locator(".other").innerText()).toMatch(/db:5432 was refused.*an alert that db is down/s);
});

test("a guess is not called the root cause, and its next best is named as that", async () => {
  const guess = { ...level("Shelf"), guessed: true, possibleCause: level("Glaze") };
  const page = await open([{ ...report("x"), data: level("CommandFailed", undefined, guess) }]);
  expect(await hero(page).getByRole("heading").textContent()).toMatch(/^Best guess/);
  expect(await page.getByRole("region", { name: "Next best" }).textContent()).toContain("Glaze");
});
