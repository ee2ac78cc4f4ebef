// A test file that imports this has a Chromium of its own.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { eventually } from "@failform/test-support/receiver";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

let browser: Browser;
beforeAll(async () => {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("chromium is not on PATH: run `npm run setup:system`");
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});
afterAll(() => browser?.close());

/** Also fails the test if the page throws, breaks its own policy or asks another origin than `peer` for anything. */
export async function visit(url, { peer = url, ...options } = {}) {
  const page = await browser.newPage({ locale: "en-US", ...options });
  page.setDefaultTimeout(45_000);
  const faults = [];
  const origins = [url, peer].map((known) => new URL(known).origin);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
  page.on(
    "request",
    (request) => !origins.includes(new URL(request.url()).origin) && faults.push(request.url()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export const headlines = (page) => page.locator(".headline").allTextContents();
export const expectHeadlines = (page, expected) =>
  eventually(async () => expect(await headlines(page)).toEqual(expected));
export const expectText = (locator, pattern) =>
  eventually(async () => expect(await locator.innerText()).toMatch(pattern));
export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const link = (within, name) => within.getByRole("link", { name, exact: true });

export async function signIn(page, token) {
  await page.getByLabel("Read token").fill(token);
  await page.keyboard.press("Enter");
}

export const styleOf = (locator, property) =>
  locator.evaluate((element, name) => getComputedStyle(element)[name], property);

/** The elements whose text has a contrast under 4.5, and how light the page is. */
export function contrastOf(page) {
  return page.evaluate(() => {
    const light = (color) =>
      color
        .match(/[\d.]+/g)
        .slice(0, 3)
        .map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
    const behind = (element) => {
      const { backgroundColor } = getComputedStyle(element);
      return backgroundColor.startsWith("rgba") ? behind(element.parentElement) : light(backgroundColor);
    };
    const ratios = [...document.querySelectorAll("body *")].map((element) => [
      element.className,
      light(getComputedStyle(element).color) / behind(element),
    ]);
    return {
      faint: ratios.filter(([, ratio]) => Math.max(ratio, 1 / ratio) < 4.5),
      pageLight: behind(document.body),
    };
  });
}
