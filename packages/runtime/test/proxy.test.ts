import { expect, test } from "vitest";
import { proxyFor } from "../src/http/proxy.js";

const hostFor = (url, environment) => proxyFor(new URL(url), environment)?.host;

test.each([
  ["https://a.test", { HTTPS_PROXY: "p:3128" }, "p:3128"],
  ["http://a.test", { HTTPS_PROXY: "p:3128" }, undefined],
  ["https://a.test", { HTTP_PROXY: "p:3128" }, undefined],
  ["http://a.test", { HTTP_PROXY: " http://p:3128/\n" }, "p:3128"],
  ["https://a.test", { https_proxy: "lower:1", HTTPS_PROXY: "upper:1" }, "lower:1"],
  ["https://a.test", { https_proxy: "", HTTPS_PROXY: "socks5://upper:1" }, "upper:1"],
  ["https://localhost", { HTTPS_PROXY: "p:1" }, undefined],
  ["https://127.0.0.2", { HTTPS_PROXY: "p:1" }, undefined],
  ["https://[::1]", { HTTPS_PROXY: "p:1" }, undefined],
])("%s with %j goes through %s", (url, environment, host) => {
  expect(hostFor(url, environment)).toBe(host);
});

test.each([
  ["*", "https://a.test", true],
  ["x.test, .inside.test", "https://db.inside.test", true],
  ["x.test .inside.test", "https://inside.test", true],
  ["*.Inside.Test", "https://db.inside.test.", true],
  ["inside.test", "https://notinside.test", false],
  ["inside.test:443", "https://inside.test", true],
  ["inside.test:8443", "https://inside.test", false],
  [",, .", "https://a.test", false],
  ["10.1.2.3", "https://10.1.2.3:6443", true],
  ["10.1.2.3:6443", "https://10.1.2.3:6443", true],
  ["2.3", "https://10.1.2.3", false],
  ["10.0.0.0/8", "https://10.1.2.3", true],
  ["10.0.0.0/16", "https://10.1.2.3", false],
  ["10.0.0.0/33,10.0.0.0/x,fd00::/8", "https://10.1.2.3", false],
  ["fd00::/8", "https://[fd00::1]", true],
  ["fd00:0::1", "https://[fd00::1]", true],
  ["[fd00::1]:6443", "https://[fd00::1]:6443", true],
])("NO_PROXY=%s exempts %s: %s", (NO_PROXY, url, isExempt) => {
  expect(hostFor(url, { HTTPS_PROXY: "p:1", NO_PROXY })).toBe(isExempt ? undefined : "p:1");
});

test.each([
  "ftp://p",
  "http://ann:hunter#22@p:1",
  "http://ann:22#hunter@p:1",
  "ann:x@hunter/22@p:1",
  "http://",
])("%s is refused without being quoted", (HTTPS_PROXY) => {
  expect(() => hostFor("https://a.test", { HTTPS_PROXY })).toThrow(
    expect.objectContaining({
      name: "InvalidProxy",
      message: "HTTPS_PROXY is not an http, https or socks5 URL",
    }),
  );
});
