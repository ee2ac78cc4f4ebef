// The one table of masking cases. Each is what a program prints, and what may be shown of it.

const PASSWORD = 'sw@rd/f"sh é&1!';
const LONG = "Zq7".repeat(30);
const SHORT = "x7k2";

/** What the program that prints these was given. */
export const VARIABLES = {
  DB_PASSWORD: PASSWORD,
  API_TOKEN: LONG,
  CARD_PIN: SHORT,
  USE_TOKEN: "1",
  ASK_PASSWORD: "true",
};

const base64 = (text) => Buffer.from(text).toString("base64");
const form = (text) => new URLSearchParams({ a: text }).toString().slice(2);
// Joined here, so that no scanner takes this file for a leak.
const shaped = (prefix) => prefix + "A1b2".repeat(8);
const unchanged = (text) => [text, text];

/** Masked everywhere, a command's own output included. */
export const KNOWN = {
  "as it is": [PASSWORD, "***"],
  "in a URL": [`/${encodeURIComponent(PASSWORD)}`, "/***"],
  "in a URL, as Python quotes it": ["sw%40rd/f%22sh%20%C3%A9%261%21", "***"],
  "in a URL, in lower case": ["sw%40rd%2ff%22sh%20%c3%a9%261%21", "***"],
  "in a URL in a URL": [encodeURIComponent(encodeURIComponent(PASSWORD)), "***"],
  "in a form": [`a=${form(PASSWORD)}&b`, "a=***&b"],
  "in JSON": [JSON.stringify(PASSWORD), '"***"'],
  "in JSON, as Go and PHP write it": [String.raw`sw@rd\/f\"sh \u00e9\u00261!`, "***"],
  "in JSON in JSON": [JSON.stringify(JSON.stringify(PASSWORD)).slice(3, -3), "***"],
  "in HTML": ["sw@rd/f&quot;sh é&amp;1!", "***"],
  "in HTML, by number": ["sw@rd&#x2F;f&#034;sh &#233;&#38;1!", "***"],
  "in CSV": ['sw@rd/f""sh é&1!', "***"],
  "in a shell's trace": [String.raw`sw@rd/f"sh \303\251&1!`, "***"],
  "in Python's ASCII": [String.raw`sw@rd/f"sh \xe9&1!`, "***"],
  "in a Kubernetes Secret": [base64(PASSWORD), "***"],
  "in base64, after echo": [base64(`${PASSWORD}\n`), "***"],
  "in base64 for URLs": [Buffer.from(PASSWORD).toString("base64url"), "***"],
  "in a Basic login": [base64(`me:${PASSWORD}`), "bWU6***"],
  "in a Basic login, a byte on": [base64(`you:${PASSWORD}`), "eW91On***"],
  "in a Basic login, two bytes on": [base64(`root:${PASSWORD}`), "cm9vdDp***"],
  "in a URL in base64": [base64(`//:${encodeURIComponent(PASSWORD)}`), "Ly86***"],
  "in JSON in base64": [base64(`p=:${JSON.stringify(PASSWORD).slice(1, -1)}`), "cD06***"],
  "in wrapped base64": [base64(LONG).replace(/.{76}/, "$&\n"), "***"],
  "short, as a word": [`(${SHORT})`, "(***)"],
  "short, in base64": [base64(SHORT), "***"],
  "short, in a Basic login": [base64(`bob:${SHORT}`), "Ym9i***"],
  "short, in a Basic login, a byte on": [base64(`root:${SHORT}`), "cm9vdD***"],
  "short, in a Basic login, two bytes on": [base64(`me:${SHORT}`), "bWU***"],
  "short, inside a word": unchanged(`a${SHORT}b`),
  "a flag's value": unchanged("1 is true"),
};

/** Masked in all that Failform itself says. */
export const SHAPES = {
  "a webhook's signing secret": [shaped("whsec_"), "***"],
  "a Docker Hub token": [shaped("dckr_pat_"), "***"],
  "a Stripe test key": [shaped("sk_test_"), "***"],
  "a SendGrid key": [`${shaped("SG.")}.${shaped("")}`, "***"],
  "a GitHub token": [shaped("ghp_"), "***"],
  "a Discord webhook": [shaped("discord.com/api/webhooks/12/"), "discord.com/api/webhooks/12/***"],
  "a Slack workflow": [shaped("hooks.slack.com/triggers/T1/23/"), "hooks.slack.com/triggers/T1/23/***"],
  "a short Slack token": ["hooks.slack.com/services/T1/B2/A1b2", "hooks.slack.com/services/T1/B2/***"],
  "a pull Secret": [base64(JSON.stringify({ auths: { hub: { auth: base64("me:A1b2") } } })), "***"],
  "a password in a URL": ["pg://a:A1b2@db", "pg://a:***@db"],
  "a secret's value": ["secret=A1b2", "secret=***"],
  "a Secret's name": unchanged('secret="ns/name"'),
};

/** The cases as one line of a failure. */
export function lineOf(cases) {
  const [printed, shown] = [0, 1].map((column) => Object.values(cases).map((row) => row[column]));
  return { printed: `error: ${printed.join(" ")} end`, shown: `${shown.join(" ")} end` };
}

/** Parts of the secrets that no spelling changes. */
export const TRACES = /sw(?:@|%\d*40)rd|c3dAcmQ|Zq7Zq7|WnE3|\bx7k2\b|A1b2/;
