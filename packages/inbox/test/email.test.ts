import { once } from "node:events";
import { createServer } from "node:net";
import { startMailServer } from "@failform/test-support/mail-server";
import { deadUrl } from "@failform/test-support/receiver";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectionOf } from "../src/destinations/smtp.js";
import { KINDS } from "../src/destinations/table.js";
import { largest, message, PAGE, withMarkup } from "./messages.js";

function open({ url }, settings = {}, warn = () => {}) {
  return KINDS.email.open(
    { url, from: "Inbox <inbox@example.com>", to: "ops@example.com", ...settings },
    warn,
  );
}

async function deliver(sent, settings) {
  const server = await startMailServer();
  expect(await open(server, settings).send(sent)).toBeUndefined();
  expect(server.mails).toHaveLength(1);
  return server.mails[0];
}

test("a call is a mail in plain text, whose Message-ID is the call's", async () => {
  const sent = message();
  const mail = await deliver(sent, { to: ["ops@example.com", '"Dev, on call" <dev@example.com>'] });
  expect(mail).toMatchObject({
    from: { name: "Inbox", address: "inbox@example.com" },
    recipients: ["ops@example.com", "dev@example.com"],
    messageId: `<${sent.id}@example.com>`,
    date: sent.time,
    subject: sent.title,
    text: `${sent.title}\n\nHint: free some space\n\nOpen the cause: ${PAGE}\n`,
  });
  expect(mail.html).toBeUndefined();
  expect(mail.raw).toMatch(/^Auto-Submitted: auto-generated$/m);
});

test("reported text becomes no link", async () => {
  const { subject, text } = await deliver(withMarkup());
  expect(`${subject} ${text}`.match(/\w+:\/\/\S+|www\.\S+/g)).toEqual([PAGE, PAGE]);
});

test.each([
  "x\r\nBcc: spy@example.com\r\n\r\n.\r\nQUIT",
  "=?utf-8?q?x=0D=0ABcc=3A_https=3A=2F=2Fevil.example?=",
])("the title %j becomes no header, and is not decoded", async (title) => {
  const mail = await deliver(message({ title }));
  expect(mail.recipients).toEqual(["ops@example.com"]);
  expect(mail.headers.map(({ key }) => key)).not.toContain("bcc");
  expect(mail.subject).not.toMatch(/[\r\n]|:\/\//);
  expect(mail.text).toContain(PAGE);
});

test.each(["x", "語", "😀"])(
  "a digest in %j names every cause, in lines that SMTP allows",
  async (character) => {
    const sent = largest(character);
    const { raw, text, subject } = await deliver(sent);
    expect(text.match(/^- .*/gm)).toEqual(sent.items.map((item) => `- ${item.text}`));
    expect(subject.length).toBeLessThanOrEqual(200);
    expect(raw.split("\r\n").filter((line) => line.length > 998 || /[^\t -~]/.test(line))).toEqual([]);
  },
);

test("one refused recipient is a warning, so that the others are not sent it again", async () => {
  const [server, warn] = [await startMailServer(), vi.fn()];
  const destination = open(server, { to: ["gone@example.com", "ops@example.com"] }, warn);
  expect(await destination.send(message())).toBeUndefined();
  expect(server.mails).toMatchObject([{ recipients: ["ops@example.com"] }]);
  expect(warn.mock.calls).toEqual([[expect.stringContaining("refused for gone@example.com")]]);
});

test("it is a miss when every recipient is refused, or nothing listens", async () => {
  const nobody = open(await startMailServer(), { to: "gone@example.com" });
  expect(await nobody.send(message())).toEqual({
    reason: expect.stringContaining("no such user"),
    isRefusal: false,
  });
  const dead = open({ url: (await deadUrl()).replace("http", "smtp") });
  expect(await dead.send(message())).toEqual({
    reason: expect.stringContaining("ECONNREFUSED"),
    isRefusal: false,
  });
});

test.each([
  [554, true],
  [451, false],
])("an answer of %i to the text is a refusal of that call alone: %s", async (responseCode, isRefusal) => {
  const onData = (stream, _session, done) =>
    stream.resume().on("end", () => done(Object.assign(new Error("not this"), { responseCode })));
  const miss = await open(await startMailServer({ onData })).send(message());
  expect(miss).toEqual({ reason: expect.stringContaining(`${responseCode} not this`), isRefusal });
});

test("it logs in from the URL or the settings, and never repeats a password", async () => {
  const server = await startMailServer({ password: "p@ss/word#1" });
  const url = server.url.replace("//", `//me%40example.com:${encodeURIComponent("p@ss/word#1")}@`);
  expect(await open({ url }).send(message())).toBeUndefined();
  expect(
    await open(server, { user: "me@example.com", password: "p@ss/word#1" }).send(message()),
  ).toBeUndefined();
  expect(server.logins.map(({ user }) => user)).toEqual(["me@example.com", "me@example.com"]);
  expect(open({ url }).label).toBe(`e-mail through ${new URL(url).host}`);
  const { reason } = await open(server, { user: "me", password: "not-the-one" }).send(message());
  expect(reason).toContain("535");
  expect(reason).not.toContain("not-the-one");
});

test.each([
  [{ url: "smtp://me:pw@mail.example.com" }, { port: 587, requireTLS: true, ignoreTLS: false }],
  [
    { url: "smtp://10.0.0.1:25", user: "me", password: "pw", starttls: false },
    { requireTLS: true, ignoreTLS: false },
  ],
  [{ url: "smtps://me:pw@mail.example.com" }, { port: 465, secure: true }],
  [{ url: "smtp://mail.example.com:25" }, { requireTLS: false, ignoreTLS: false }],
  [{ url: "smtp://me:pw@[::1]:25" }, { host: "::1", requireTLS: false }],
])("a password needs TLS off loopback: %j", (settings, connection) => {
  expect(connectionOf(settings)).toMatchObject(connection);
});

test.each([
  ["STARTTLS is needed and not offered", {}, { starttls: true }, /STARTTLS/],
  ["STARTTLS has an unknown certificate", { certifiedAs: "IP:127.0.0.1" }, {}, /self.signed/],
  ["TLS has an unknown certificate", { certifiedAs: "IP:127.0.0.1", secure: true }, {}, /self.signed/],
])("no password or mail is sent when %s", async (_name, options, settings, reason) => {
  const server = await startMailServer({ password: "the-password", ...options });
  const miss = await open(server, { user: "me", password: "the-password", ...settings }).send(message());
  expect(miss.reason).toMatch(reason);
  expect(server).toMatchObject({ logins: [], mails: [] });
});

test("starttls: false reaches a relay whose certificate is unknown", async () => {
  const server = await startMailServer({ certifiedAs: "IP:127.0.0.1" });
  expect(await open(server, { starttls: false }).send(message())).toBeUndefined();
  expect(server.mails).toMatchObject([{ secure: false }]);
});

test("a server that never ends its answer is cut off at the deadline", async () => {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  onTestFinished(() => void server.close());
  const destination = open({ url: `smtp://127.0.0.1:${server.address().port}` });
  const sending = destination.send(message());
  const [socket] = await once(server, "connection");
  const closed = new Promise((resolve) => socket.on("error", () => {}).on("close", resolve));
  socket.write("220 hello\r\n");
  await once(socket, "data");
  socket.write("250-and there is more\r\n");
  vi.advanceTimersByTime(destination.timeoutMs);
  expect(await sending).toEqual({ reason: "it did not answer in time" });
  await closed;
});
