import { expect, it } from "vitest";
import { sanitize, sanitizeLines } from "../src/text.js";

const keyBody = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC";
const edge = (word) => `-----${word} RSA PRIVATE KEY-----`;

// Each secret stands between « and ».
const shown = (marked) => marked.replace(/[«»]/g, "");
const masked = (marked) => marked.replace(/«[^»]*»/g, "***");

it.each([
  "      DB_PASSWORD:  «hunter»\n      PORT:         80",
  "      DB_PASSWORD:    «correct horse battery»",
  "token:      «abcdef»",
  "adminPassword:   '«two words»'",
  "  rootPassword: «hunter» # change me",
  "env:\n- name: DB_PASSWORD\n  value: «hunter»\n- name: PORT\n  value: '80'",
  '- name: "API_TOKEN"\n  value: "«two words»"',
  '[{"name":"DB_PASSWORD","value":"«hunter»"},{"name":"PORT","value":"80"}]',
  '{\n  "name": "DB_PASSWORD",\n  "value": "«hunter»"\n}',
  String.raw`"{\"name\":\"DB_PASSWORD\",\"value\":\"«hunter»\"}"`,
  "{'name': 'DB_PASSWORD', 'value': '«hunter»'}",
  "EnvVar{Name:DB_PASSWORD,Value:«hunter»,ValueFrom:nil,},EnvVar{Name:PORT,Value:80,ValueFrom:nil,}",
  "ParameterKey=DbPassword,ParameterValue=«hunter»",
  '  + name  = "DB_PASSWORD"\n  + value = "«hunter»"',
  '  + master_password     = "«hunter»"',
  '  ~ password = "«old»" -> "«new»"',
  '  + "API_TOKEN"   = "«hunter»"',
  'var.db_password is "«hunter»"',
  'var.env["API_TOKEN"] is "«hunter»"',
  String.raw`postgres:\/\/app:«hunter»@db\/shop`,
  String.raw`postgres:\\\/\\\/app:«hunter»@db`,
  "Authorization: Bearer\n│ «abcdefghijklmnopqrstuvwxyz»",
  "    client-key-data: «c2hvcnQ=»\n    token: «abcdef»",
  `tls.key: «${btoa(edge("BEGIN"))}»`,
  "data:\n  url: «aHVudGVy»\n  user: «YXBw»\nkind: Secret\nmetadata:\n  name: db",
  "kind: Secret\nstringData:\n  app.ini: |\n    «[db]»\n    «login app»\ntype: Opaque",
  '{"data":{"url":"«aHVudGVy»","user":"«YXBw»"},"kind":"Secret","metadata":{"name":"db"}}',
  String.raw`"{\"kind\":\"Secret\",\"stringData\":{\"url\":\"«hunter»\"},\"type\":\"Opaque\"}"`,
  "auth:\n  password: |\n    «two words»\n  user: app",
  "{u'login_password': u'«hunter»'}",
  '"cmd": ["mysql", "-u", "root", "-p«hunter»", "-P3306"]',
  "mysqldump -h db -p«hunter» shop",
  '["sshpass", "-p", "«hunter»", "ssh", "-p", "22"]',
  "docker login -u app -p «hunter» registry.example",
  "redis-cli -h cache -a «hunter» ping",
  '["curl", "-u", "app:«hunter»", "https://b.example"]',
  '"cmd": [\n    "--password",\n    "«hunter»"\n]',
  "cmd:\n  - --password\n  - «hunter»\n  - --verbose",
])("masks %j", (marked) => {
  expect(sanitize(shown(marked))).toBe(masked(marked));
  expect(sanitize(masked(marked))).toBe(masked(marked));
});

it.each([
  "password:  authentication failed",
  "  DB_PASSWORD:  authentication failed",
  "  DB_PASSWORD:  is required",
  "      DB_PASSWORD:  <set to the key 'password' in secret 'db'>  Optional: false",
  "    SecretName:  db\n    Token:       <none>",
  "  + password = (sensitive value)\n  + token    = (known after apply)",
  "var.db_password is a string",
  'the next token is "}"',
  "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db-secret\n      key: password",
  "EnvVar{Name:DB_PASSWORD,Value:,ValueFrom:&EnvVarSource{}}",
  'spec.env[0].name: API_TOKEN: Invalid value: "x y"',
  "data:\n  mode: fast\nkind: ConfigMap\nmetadata:\n  name: token",
  "sent no bearer\n2026-01-01T10:00:00Z retrying",
  "mysql -u root -p shop",
  "mysql -P3306 --port=3306",
  "docker run --name mysql -p3306:3306 mysql",
  "docker login registry.example && mkdir -p out",
  "login failed, so run mkdir -p out",
])("leaves %j readable", (text) => {
  expect(sanitize(text)).toBe(text);
});

it.each([
  `${edge("BEGIN")}\n«${keyBody}»\n«ab==»\n${edge("END")}\nwhy`,
  "the request was sent with the header Authorization: Bearer «abc123»\n«def456ghi789jkl» and refused",
  "the command that failed was: deploy --verbose --password\n«hunter» --region north",
  "the server asked for something that was not given, a password:\nsudo: a terminal is required",
])("keeps the lines of %j", (marked) => {
  const lines = sanitizeLines(shown(marked).split("\n"));
  expect(lines).toEqual(masked(marked).split("\n"));
  expect(sanitize(lines.join("\n"))).toBe(masked(marked));
});

it.each(['password="', "mysql -p"])("masks all of a value of 10 MB after %j", (key) => {
  expect(sanitize(key + "Z".repeat(1e7)).slice(0, 100)).toBe(`${key}***`);
});
