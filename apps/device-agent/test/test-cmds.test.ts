import { expect, test } from "vitest";
import { expandTemplate } from "../src/connector/stages/template.js";
import { bench } from "./support/stage.js";

const DEVICE = "device_ip: 192.0.2.7\nrelease: 22.10\nenv: {PIN: 0123, WIFI: no, AT: 12:30, ID: 0x1F}";
const WARNING = /DEPRECATED - Detected use of double-braces in test_cmds/g;
const runTests = (test_cmds, secrets, place = bench()) =>
  place.connector("noprovision", "runtest", DEVICE, { test_data: { test_cmds, secrets } });

const settings = { ip: "192.0.2.7", port: 22, reboot: ["off", "on"], env: { A: "$&" }, none: null };

test.each([
  ["{{ip}} {ip} {{{ip}}}", "{ip} 192.0.2.7 {192.0.2.7}"],
  ["{} {other} {a.b} {print $1} {a!r} {1..3}", "{} {other} {a.b} {print $1} {a!r} {1..3}"],
  [`\${HOME} \${list[@]:1} \${HOST:-{ip}}`, `\${HOME} \${list[@]:1} \${HOST:-192.0.2.7}`],
  ["{env[A]} {reboot[1]} {port} {ip!r} {none}", "$& on 22 '192.0.2.7' None"],
  ["{reboot} {env} {constructor}", "['off', 'on'] {'A': '$&'} {constructor}"],
])("the template %s is %s", (template, expanded) => {
  expect(expandTemplate(template, settings)).toBe(expanded);
});

test.each([
  ["{{ }", "a single }"],
  ["f() { echo {ip}; }", "a single {"],
  ["{env[B]}", "the device has no setting {env[B]}"],
  ["{ip:>20}", "{ip:>20} has a format"],
])("the template %s is refused", (template, message) => {
  expect(() => expandTemplate(template, settings)).toThrow(message);
});

test("a script with {{ is expanded and warned of, and leaves no secret on the disk", async () => {
  const place = bench();
  const script = "echo '{{a}}' {device_ip} {release} {env[PIN]} {env[WORD]}";
  const { stdout, stderr } = await runTests(script, { WORD: "hunter2" }, place);
  expect(stdout).toBe("{a} 192.0.2.7 22.10 0123 **f52fbd**");
  expect([stderr.match(WARNING).length, place.read("tf_cmd_script")]).toEqual([1, ""]);
});

test("a script without {{ runs as it is, with the device's env as it was typed", async () => {
  const { stdout, stderr } = await runTests('echo {device_ip} }} "$PIN $WIFI $AT $ID"');
  expect([stdout, stderr]).toEqual(["{device_ip} }} 0123 no 12:30 0x1F", ""]);
});

test("in a list, each command is a template or not, all of them run, and the last one decides", async () => {
  const { stdout, stderr, exitCode } = await runTests(["echo {device_ip}; exit 3", "echo {{}} {device_ip}"]);
  expect([stdout, exitCode, stderr.match(WARNING).length]).toEqual(["{device_ip}\n{} 192.0.2.7", 0, 1]);
  expect(stderr).toContain("Command failed, rc=3");
  expect((await runTests(["true", "exit 4"])).exitCode).toBe(4);
});
