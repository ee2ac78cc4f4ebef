import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";
import { scratch } from "./executables.js";

/**
 * A real SMTP server on loopback, until the test ends. `mails` holds what it took, parsed, and `logins` each attempt.
 * It refuses recipients named `gone`, and any password but `password`. With `certifiedAs`, such as `IP:127.0.0.1`, it
 * offers STARTTLS or, if `secure`, TLS, with a certificate of its own in `certFile`.
 */
export async function startMailServer({ certifiedAs, password, ...options } = {}) {
  const mails = [];
  const logins = [];
  const { certFile, ...keys } = certifiedAs ? selfSigned(certifiedAs) : {};
  const server = new SMTPServer({
    ...keys,
    disabledCommands: certifiedAs ? [] : ["STARTTLS"],
    disableReverseLookup: true,
    allowInsecureAuth: true,
    authOptional: !password,
    closeTimeout: 1,
    onAuth(given, { secure }, done) {
      logins.push({ user: given.username, password: given.password, secure });
      done(given.password === password ? null : new Error(`${given.password} is wrong`), {
        user: given.username,
      });
    },
    onRcptTo: ({ address }, _session, done) =>
      done(address.startsWith("gone@") ? new Error("no such user") : null),
    async onData(stream, { envelope, secure }, done) {
      const raw = await buffer(stream);
      const recipients = envelope.rcptTo.map(({ address }) => address);
      mails.push({ ...(await PostalMime.parse(raw)), raw: raw.toString(), recipients, secure });
      done();
    },
    ...options,
  });
  // A client that distrusts the certificate hangs up.
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  const url = `smtp${options.secure ? "s" : ""}://127.0.0.1:${server.server.address().port}`;
  return { url, mails, logins, certFile };
}

function selfSigned(names) {
  const cwd = scratch();
  const command = `req -x509 -nodes -newkey rsa:2048 -subj /CN=mail -out cert -keyout key -addext subjectAltName=${names}`;
  execFileSync("openssl", command.split(" "), { cwd, stdio: "pipe" });
  const [cert, key] = ["cert", "key"].map((name) => readFileSync(join(cwd, name)));
  return { cert, key, certFile: join(cwd, "cert") };
}
