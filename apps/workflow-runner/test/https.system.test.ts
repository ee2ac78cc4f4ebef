import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createProxy } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { errorOf, only, outputOf, task } from "./workflows.js";

const http = only(task("floe://http", { OutputPath: "$.Body" }));

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** A server whose certificate is for api.test, signed by itself. It answers with the TLS version. */
async function serveTls() {
  const [CaPath, key] = [scratch(), join(scratch(), "key")];
  const CaFile = join(CaPath, "cert.pem");
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=api.test -addext subjectAltName=DNS:api.test";
  await execa("openssl", [...request.split(" "), "-keyout", key, "-out", CaFile]).catch((cause) => {
    throw new Error("this needs openssl: run `npm run setup:system`", { cause });
  });
  const identity = { key: readFileSync(key), cert: readFileSync(CaFile) };
  const port = await listen(
    createServer(identity, ({ socket }, response) => response.end(socket.getProtocol())),
  );
  return { Url: `https://127.0.0.1:${port}`, port, CaFile, CaPath };
}

test("the certificate is checked as Ssl says", async () => {
  const { Url, CaFile, CaPath } = await serveTls();
  expect((await errorOf(http, { Url })).message).toMatch(/self.signed certificate/);
  expect((await errorOf(http, { Url, Ssl: { CaFile } })).message).toContain("does not match");
  for (const Ssl of [
    { Verify: false },
    { VerifyMode: 0 },
    { CaFile, VerifyHostname: false },
    { CaPath, Hostname: "api.test", VerifyDepth: 0 },
  ])
    expect(await outputOf(http, { Url, Ssl })).toBe("TLSv1.3");
  expect(await outputOf(http, { Url, Ssl: { Verify: false, MaxVersion: "TLS1_2" } })).toBe("TLSv1.2");
});

test("HTTPS is tunnelled through a proxy", async () => {
  const { Url, port, CaFile } = await serveTls();
  const asked = [];
  const proxy = createProxy().on("connect", (request, socket) => {
    asked.push(request.url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(connect(port, "127.0.0.1"))
      .on("error", () => {})
      .pipe(socket);
  });
  const input = {
    Url,
    Proxy: { Uri: `http://127.0.0.1:${await listen(proxy)}` },
    Ssl: { CaFile, Hostname: "api.test" },
  };
  expect(await outputOf(http, input)).toBe("TLSv1.3");
  expect(asked).toEqual([`127.0.0.1:${port}`]);
});
