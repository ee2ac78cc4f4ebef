import { PYTHON } from "@failform/test-support/languages";
import { eventually } from "@failform/test-support/receiver";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { visit } from "./browser.js";
import { startInbox } from "./start.js";

const example = (page, name) => page.getByRole("region", { name, exact: true }).locator("pre").textContent();
const expectDsn = (page, dsn) => eventually(async () => expect(await example(page, "Sentry DSN")).toBe(dsn));
const webhookOf = async (page) =>
  parse(await example(page, "Alertmanager receiver")).receivers[0].webhook_configs[0];

async function variablesOf(page) {
  const script = `${await example(page, "OpenTelemetry variables")}\nenv | grep ^OTEL_ | sort`;
  const options = { extendEnv: false, env: { PATH: process.env.PATH }, lines: true };
  return (await execa("sh", ["-c", script], options)).stdout;
}

test("an inbox without tokens leads from its empty list to settings that need no change", async () => {
  const { url } = await startInbox({ prefix: "/failures" });
  const page = await visit(url);
  await page.getByRole("main").getByRole("link", { name: "Connect a service" }).click();
  await page.waitForURL(`${url}/?view=connect`);
  const keyed = url.replace("//", "//failform@");
  await expectDsn(page, `${keyed}/my-service/1`);
  expect(await page.getByLabel("Send token").count()).toBe(0);

  await page.getByLabel("Service name").fill("web/shop $(id)2");
  await expectDsn(page, `${keyed}/web-shop-id-2/1`);
  expect(await page.getByRole("alert").innerText()).toContain("It is written as web-shop-id-2");
  expect(await variablesOf(page)).toEqual([
    `OTEL_EXPORTER_OTLP_ENDPOINT=${url}`,
    "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
    "OTEL_METRICS_EXPORTER=none",
    "OTEL_SERVICE_NAME=web-shop-id-2",
  ]);
  expect(await webhookOf(page)).toEqual({ url: `${url}/v1/alertmanager` });
});

test("the DSN that it shows is all that Sentry's SDK needs", async () => {
  const { url, call } = await startInbox({
    prefix: "/failures",
    tokens: { send: ["sending0123"], read: ["reading0123"] },
  });
  const page = await visit(`${url}/?view=connect`);
  await page.getByLabel("Service name").fill("billing");
  await page.getByLabel("Send token").fill("sending0123");
  await expectDsn(page, `${url.replace("//", "//sending0123@")}/billing/1`);
  const script =
    "import sentry_sdk; sentry_sdk.init(); sentry_sdk.capture_message('it works'); sentry_sdk.flush(30)";
  await execa(PYTHON, ["-c", script], { env: { SENTRY_DSN: await example(page, "Sentry DSN") } });
  const { results } = await call("/v1/reports", { headers: { authorization: "Bearer reading0123" } });
  expect(results).toMatchObject([{ source: "billing", data: { message: "it works" } }]);
});

test("a pasted send token stays text in every example, and is kept nowhere", async () => {
  const token = `it's"$(id)"\\#@:$&,`;
  const { url, call } = await startInbox({ tokens: { send: [token], read: ["reader-key"] } });
  const page = await visit(url, { viewport: { width: 320, height: 800 } });
  await page.getByLabel("Read token").waitFor();
  await page.getByRole("banner").getByRole("link", { name: "Connect" }).click();
  await page.reload();
  await expectDsn(page, `${url.replace("//", "//SEND_TOKEN@")}/my-service/1`);
  expect(await variablesOf(page)).toContain("OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20SEND_TOKEN");

  await page.getByLabel("Send token").fill(` ${token} `);
  expect(await page.getByRole("alert").innerText()).toContain("Sentry's JavaScript SDK refuses");
  expect(decodeURIComponent(new URL(await example(page, "Sentry DSN")).username)).toBe(token);
  expect((await variablesOf(page)).map(decodeURIComponent)).toContain(
    `OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer ${token}`,
  );
  expect((await webhookOf(page)).http_config).toEqual({ authorization: { credentials: token } });
  await execa("sh", ["-c", await example(page, "From any script")], { env: { no_proxy: "127.0.0.1" } });
  const { results } = await call("/v1/causes", { headers: { authorization: "Bearer reader-key" } });
  expect(results).toMatchObject([{ message: "disk full" }]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  expect(await page.evaluate(() => [location.search, sessionStorage.length, localStorage.length])).toEqual([
    "?view=connect",
    0,
    0,
  ]);

  await page.getByLabel("Send token").fill("plain_token_1");
  await expectDsn(page, `${url.replace("//", "//plain_token_1@")}/my-service/1`);
  expect(await page.getByRole("alert").count()).toBe(0);
  await page.reload();
  expect(await page.getByLabel("Send token").inputValue()).toBe("");
});
