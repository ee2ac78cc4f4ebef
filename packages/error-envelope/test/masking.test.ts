import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { Failure, toEnvelope } from "../src/index.js";
import { SecretFinder } from "../src/mask/finder.js";
import { isSecretKey, Masker, sanitize, secretsIn } from "../src/text.js";

// Joined here, so that no scanner takes this file for a leak.
const shaped = (prefix, length) => prefix + "A1b2".repeat(20).slice(0, length);
const keyBody = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC";
const edge = (word) => `-----${word} RSA PRIVATE KEY-----`;

it.each([
  ["postgres://app:hunter2@db:5432/x", "postgres://app:***@db:5432/x"],
  ["redis://:p@ss@cache", "redis://:***@cache"],
  ["postgres://app:hun/ter@db/x", "postgres://app:***@db/x"],
  [`https://${"a1".repeat(16)}@sentry.test/1`, "https://***@sentry.test/1"],
  ["Authorization: Bearer abc.def-123", "Authorization: Bearer ***"],
  ['{"authorization":"Basic dXNlcjpwYXNz"}', '{"authorization":"Basic ***"}'],
  ['{"authorization":"Basic dXNlcjpwYXM="}', '{"authorization":"Basic ***"}'],
  ['curl -H "Authorization: Bearer YWJjZGVmZ2g=" x', 'curl -H "Authorization: Bearer ***" x'],
  ["curl -H 'X-Api-Key: abc123' x", "curl -H 'X-Api-Key: ***' x"],
  ["Command '['login', '--token', 'abc', '-v']' died", "Command '['login', '--token', '***', '-v']' died"],
  ['["--password","hunter2"]', '["--password","***"]'],
  ['Config{User:"a", Password:"hunter2"}', 'Config{User:"a", Password:"***"}'],
  ["Set-Cookie: session=abc123; HttpOnly", "Set-Cookie: *** HttpOnly"],
  ["Server=db;Pwd=hunter2", "Server=db;Pwd=***"],
  ["JWT_SECRET_REFRESH=abc", "JWT_SECRET_REFRESH=***"],
  ["password=not-this-one", "password=***"],
  ['{"auths":{"r.test":{"auth":"dXNlcjpwdw=="}}}', '{"auths":{"r.test":{"auth":"***"}}}'],
  ["mysql --password=hunter2 -h db", "mysql --password=*** -h db"],
  ["login --password hunter2 -h db", "login --password *** -h db"],
  ["API_TOKEN=abc123 PORT=5000", "API_TOKEN=*** PORT=5000"],
  ["DB_PASS='two words' x", "DB_PASS='***' x"],
  ['SECRET_KEY_BASE="a \\" b" x', 'SECRET_KEY_BASE="***" x'],
  ["PGPASSWORD=a&b psql", "PGPASSWORD=*** psql"],
  ["GET /x?access_token=abc&page=2", "GET /x?access_token=***&page=2"],
  ["aws_secret_access_key = abc/def", "aws_secret_access_key = ***"],
  ['{"password": "hunter2", "user": "a"}', '{"password": "***", "user": "a"}'],
  ['"{\\"apiKey\\":\\"abc\\",\\"n\\":1}"', '"{\\"apiKey\\":\\"***\\",\\"n\\":1}"'],
  ["{ user: 'a', password: 'hunter2' }", "{ user: 'a', password: '***' }"],
  ["db:\n  password: hunter\n  port: 1", "db:\n  password: ***\n  port: 1"],
  [`STRIPE_KEY=${shaped("", 24)} PORT=1`, "STRIPE_KEY=*** PORT=1"],
  [`GET /maps?key=${shaped("", 24)}&q=1`, "GET /maps?key=***&q=1"],
  [
    'Get "https://b.test/x?X-Amz-Signature=0a1b&v=2": EOF',
    'Get "https://b.test/x?X-Amz-Signature=***&v=2": EOF',
  ],
  ["https://b.test/x?se=2030&sig=ab%2Bc failed", "https://b.test/x?se=2030&sig=*** failed"],
  [`hooks.slack.com/services/T1/B2/${shaped("", 24)} 404`, "hooks.slack.com/services/T1/B2/*** 404"],
  ["curl -sS -u app:hunter2 https://b.test", "curl -sS -u app:*** https://b.test"],
  ["curl --user 'app:hunter2' https://b.test", "curl --user 'app:***' https://b.test"],
  ["dial app:hunter2@tcp(db:3306)/shop", "dial app:***@tcp(db:3306)/shop"],
  ['client_secret="abc/def" SECRET=abc/def', 'client_secret="***" SECRET=***'],
  ['secret="aB3/def"', 'secret="***"'],
  ["API_\x1b[1mTOKEN\x1b[0m=abc", "API_TOKEN=***"],
  [`push ${shaped("ghp_", 36)} failed`, "push *** failed"],
  [
    `${shaped("glpat-", 20)} ${shaped("xoxb-", 30)} ${shaped("npm_", 36)} AKIA${"A1".repeat(8)}`,
    "*** *** *** ***",
  ],
  [`${shaped("eyJ", 20)}.${shaped("eyJ", 30)}.${shaped("", 30)}`, "***"],
  [`${edge("BEGIN")}\n${keyBody}\n${edge("END")}\nwhy`, `${edge("BEGIN")}***${edge("END")}\nwhy`],
  [`${edge("BEGIN")}\n${keyBody}\nwhy it failed`, `${edge("BEGIN")}***\nwhy it failed`],
  [`${keyBody}\nab==\n${edge("END")}`, `***${edge("END")}`],
])("masks %j", (text, masked) => {
  expect(sanitize(text)).toBe(masked);
  expect(sanitize(masked)).toBe(masked);
});

it.each([
  'secret "db" not found',
  '"Unable to retrieve pull secret" pod="shop/web" secret="shop/registry.v2" err="not found"',
  '{"secret":"shop/db-password","pullSecret":"shop/login"}',
  "ingress=shop/web secret=shop/tls, --secret shop/db",
  'secrets "db-password" is forbidden: User "a" cannot get it',
  'failed to get "db-token": connection refused',
  "failed to fetch anonymous token: unexpected status: 502 Bad Gateway",
  "invalid token: expired",
  "Unexpected token = in JSON",
  'password authentication failed for user "app"',
  "Access denied for user 'a'@'b' (using password: YES)",
  'Bearer realm="https://auth.test/token", error="invalid_token"',
  "invalid bearer token",
  "--token is required",
  "--token not set",
  "no 'Password:' or 'Password: ' prompt came from the host",
  'level=error msg="token: expired" attempt=2',
  "['login', '--token', '--verbose']",
  "missing bearer header",
  "failed to refresh: token: expired",
  "line 3: DB_PASSWORD: required",
  "automountServiceAccountToken=false",
  "token_endpoint=https://auth.test TOKEN_LIMIT=4096 SECRET_KEY_FILE=/run/key",
  "docker login --password-stdin registry",
  "secretName=db TOKEN_FILE=/run/token PWD=/srv bypass=1 PORT=5000 foo=bar",
  "--- PASS: TestLogin",
  "SORT_KEY=created_at SSH_KEY=/home/lab/keys/id_ed25519 LABEL_KEY=node-role.kubernetes.io/zone1",
  "docker run -u 1000:1000 web",
  "signature=invalid dial app@tcp(db:3306)/shop",
  "docker://busybox:latest@sha256:0123abcd http://localhost:5000/web@sha256:0123abcd",
  "http://registry.test:4873/@scope/name git@host.test:team/repo.git",
  "npm_config_registry_with_a_rather_long_name is not set",
])("leaves %j readable", (text) => {
  expect(sanitize(text)).toBe(text);
});

it("masks a literal secret in every field but the name, phase and fault, however it is spelled", () => {
  const secret = 'pa"ss word';
  const text = `${secret} ${encodeURIComponent(secret)} ${JSON.stringify(secret)}`;
  const fields = {
    phase: secret,
    fault: secret,
    code: text,
    hint: text,
    excerpt: text,
    details: { [secret]: text },
  };
  const masked = '*** *** "***"';
  expect(
    toEnvelope(new Failure(secret, text, { ...fields, cause: text }), { secrets: [secret], stack: false }),
  ).toEqual({
    name: secret,
    phase: secret,
    fault: secret,
    message: masked,
    code: masked,
    hint: masked,
    excerpt: masked,
    details: { "***": masked },
    cause: { name: "Error", message: masked, cause: null, phase: null },
  });
});

it.each([
  ["abc", "abc, abcd, xabc, abc_1 and user:abc", "***, abcd, xabc, abc_1 and user:***"],
  ["4711", String.raw`pin%3D4711 ‘4711’ \n4711 47110`, String.raw`pin%3D*** ‘***’ \n*** 47110`],
  // The start of another word's base64, and a longer password's.
  ["hi", `aG ${btoa("me:hidden")} ${btoa("hi")}`, `aG ${btoa("me:hidden")} ***`],
  ["key😀😀", String.raw`key\U0001f600\U0001f600`, "***"],
  ["a'b", `+ login 'a'\\''b'`, "+ login '***'"],
  ["hunter2\n", "hunter2!", "***!"],
  ["first\nsecond", "first\r\nsecond first%0Asecond, first", "*** ***, first"],
  [`${edge("BEGIN")}\n${keyBody}\n${edge("END")}`, `at ${keyBody}`, "at ***"],
  // Were it masked first, the other password would have lost its key.
  ["password", "password=other", "***=***"],
])("masks the literal %j in %j", (secret, text, masked) => {
  expect(sanitize(text, [secret])).toBe(masked);
});

it.each(["", "1", "0", "-1", "30", "y", "true", "False", "no", "off", "none", "**"])(
  "takes %j for a flag's value, and leaves it",
  (value) => {
    expect(sanitize(`set to ${value} here`, [value])).toBe(`set to ${value} here`);
  },
);

it("masks a stream alike however it is split", () => {
  const secrets = ["abcabd", "abcabdcc", "dccaab", "b d", "a\\\\c&", "ca"];
  const spelled = secrets.flatMap((secret) => [secret, btoa(secret), encodeURIComponent(secret)]);
  const part = fc.constantFrom("a", "b", "abc", "c", "d", " ", "\\", "%", "\n", "\x1b[1m", ...spelled);
  const masker = new Masker(secrets);
  const property = fc.property(fc.array(part), fc.integer({ min: 1, max: 9 }), (parts, size) => {
    const whole = parts.join("");
    const stream = masker.stream();
    const pieces = whole.match(new RegExp(`.{1,${size}}`, "gs")) ?? [];
    expect(pieces.map((piece) => stream(piece)).join("") + stream("", true)).toBe(masker.mask(whole));
    for (const secret of secrets.slice(0, 3)) expect(masker.mask(whole)).not.toContain(secret);
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

it.each(["a", "a-", "\\", "%25"])("ends on a secret and a text that both repeat %j", (unit) => {
  const secret = `${unit.repeat(20_000)}Z`;
  const masked = sanitize(`${unit.repeat(100_000)} and ${secret} end`, [secret]);
  expect(masked).toMatch(/\*\*\* end$/);
});

it("finds each of many secrets that start alike, also in a stream", () => {
  const secrets = Array.from({ length: 100 }, (_, index) => `tok/en--${index * 7919}!`);
  const masker = new Masker(secrets);
  const text = secrets.flatMap((secret) => [secret, encodeURIComponent(secret), btoa(secret)]).join(" ");
  const masked = Array(3 * secrets.length)
    .fill("***")
    .join(" ");
  const stream = masker.stream();
  expect(masker.mask(`${text} tok/en--5!`)).toBe(`${masked} tok/en--5!`);
  expect(text.replace(/.{1,7}/g, (piece) => stream(piece)) + stream("", true)).toBe(masked);
});

it("holds back of a stream only what may be the start of a secret", () => {
  const stream = new Masker(["hunter2"]).stream();
  expect(["Password: ", "a hun", "gry one\n"].map((piece) => stream(piece))).toEqual([
    "Password: ",
    "a ",
    "hungry one\n",
  ]);
});

it.each([
  [
    { DB_PASSWORD: "abc", PGPASSWORD_OLD: "def", SIM_PIN: "4711", API_KEY: "ghi" },
    ["abc", "def", "4711", "ghi"],
  ],
  [
    { SSHPASS: "abc", adminPass: "def", pwd: "ghi", BYPASS: "jkl", GIT_ASKPASS: "echo" },
    ["abc", "def", "ghi"],
  ],
  [{ STRIPE_KEY: "abcdef123", SORT_KEY: "name", SSH_KEY: "/home/lab/.ssh/id_ed25519" }, ["abcdef123"]],
  [{ DATABASE_URL: "postgres://app:p%40ss@db/shop", PORT: "5000", UNSET: undefined }, ["p%40ss", "p@ss"]],
  [{ SECRET_BACKEND: "vault", TOKEN_PREFIX: "app", PWD: "/srv", tlsSecret: "shop/certificate" }, []],
])("finds the secrets among the variables %j", (variables, secrets) => {
  expect(secretsIn(variables)).toEqual(secrets);
});

it("masks a literal secret in a text that passed before it was known", () => {
  expect(sanitize("login as correct-horse failed")).toBe("login as correct-horse failed");
  expect(sanitize("login as correct-horse failed", ["correct-horse"])).toBe("login as *** failed");
  expect(sanitize("login as correct-horse failed")).toBe("login as correct-horse failed");
});

it("masks only the secrets of this call, as their list grows and shrinks", () => {
  const lists = [["first"], ["first", "second"], ["first"], [], ["second"]];
  expect(lists.map((secrets) => sanitize("first second", secrets))).toEqual([
    "*** second",
    "*** ***",
    "*** second",
    "first second",
    "first ***",
  ]);
});

it("masks a field by its key", () => {
  const error = Object.assign(new Error("x"), { password: "abc", db: { apiKey: "abc" }, secretName: "db" });
  expect(toEnvelope(error).details).toEqual({ password: "***", db: '{"apiKey":"***"}', secretName: "db" });
  expect(toEnvelope(Object.assign(new Error("x"), { secret: "shop/db" })).details).toEqual({
    secret: "shop/db",
  });
  expect(["DB_PASSWORD", "authToken", "PORT", "PWD"].map(isSecretKey)).toEqual([true, true, false, false]);
});

it("masks before it cuts, wherever the cut falls", () => {
  const secret = "QRSTUVWXYZ";
  for (let shift = 0; shift < 30; shift++) {
    for (const size of [2000, 2e6]) {
      const text = "-".repeat(shift) + `${secret} TOKEN=JJJJJJJJ `.repeat(size / 26);
      expect(
        toEnvelope(text, { secrets: [secret], maxBytes: 512 }).message.replace(/T?O?K?E?N?/g, ""),
      ).not.toMatch(/[JQ-Z]/);
    }
  }
});

it("masks text that bares one shape after another in a few passes", ({ onTestFinished }) => {
  const passes = vi.spyOn(SecretFinder.prototype, "find");
  onTestFinished(() => passes.mockRestore());
  const masked = sanitize(`${"https://a".repeat(3000)}:hunter2@db`, ["unrelated"]);
  expect(passes.mock.calls.length).toBeGreaterThan(1);
  expect(passes.mock.calls.length).toBeLessThan(12);
  expect(masked).not.toContain("hunter2");
  expect(sanitize(masked)).toBe(masked);
});
