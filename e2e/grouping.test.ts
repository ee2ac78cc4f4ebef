// `--rules`, `--source`, and the failures of each app that say too little to be told by their words.
import { join } from "node:path";
import { run, scratch } from "@failform/test-support/executables";
import { startReceiver } from "@failform/test-support/receiver";
import { expect, test } from "vitest";
import { startInbox } from "./support/inbox.js";
import { startShop } from "./support/shop.js";

const RULES = `- name: SeatsUsedUp
  match: 'all \\d+ seats of (?<product>\\w+) are taken'
  message: no seat is free for {product}
- name: MotdChanged
  match: /etc/motd
`;
const task = (Resource) =>
  JSON.stringify({ StartAt: "Run", States: { Run: { Type: "Task", Resource, End: true } } });
const sourcesOf = ({ sources }) => sources.map(({ name }) => name).sort();

test("a team's own wording is one cause, whichever executable is given the rules", async () => {
  const motd = { path: "/etc/motd", contents: { source: "data:,hello" } };
  const config = { ignition: { version: "3.4.0" }, storage: { files: [motd] } };
  const cwd = scratch({
    "rules.yaml": RULES,
    "render.sh": '#!/bin/sh\necho "all $$ seats of maya are taken"; exit 1',
    "render.json": task("exec://./render.sh"),
    "job.yaml": "job_queue: lab\nprovision_data: {distro: noble}",
    "agent.yaml": "agent_id: a\nprovision_command: echo all 3 seats of maya are taken; exit 1",
    "node.json": JSON.stringify({ kind: "MachineConfig", metadata: { name: "a" }, spec: { config } }),
    "root/etc/motd": "changed",
  });
  const rules = ["--rules", join(cwd, "rules.yaml")];
  const [inbox, plain] = await Promise.all([startInbox(rules), startInbox()]);
  const as = (source) => [...rules, "--source", source, ...plain.flags];
  const { admin, child } = await startShop(`sqlite:${cwd}/releases.db`, { flags: as("api"), settle: "30" });
  await Promise.all([
    run("failform", ["run", ...as("run"), "--", "./render.sh"], { cwd }),
    run("failform", [...as("explain"), "explain"], { input: "all 5 seats of maya are taken" }),
    run("workflow-runner", ["render.json", "--allow-exec", ...as("runner")], { cwd }),
    run("device-agent", ["run", "job.yaml", "-c", "agent.yaml", ...as("agent")], { cwd }),
    run("node-daemon", ["check", "--root", "root", "node.json", ...as("daemon")], { cwd }),
    admin.post("apps/shop/builds", { image: "shop", procfile: { web: join(cwd, "render.sh") } }),
  ]);
  child.kill();
  await child;
  const causes = await plain.list("causes");
  expect(causes.map((cause) => [cause.name, sourcesOf(cause)]).sort()).toEqual([
    ["MotdChanged", ["daemon"]],
    ["SeatsUsedUp", ["agent", "api", "explain", "run", "runner"]],
  ]);

  const body = JSON.stringify({ name: "LicenceError", message: "all 9 seats of maya are taken" });
  await fetch(`${inbox.url}/v1/reports`, { method: "POST", body });
  const { fingerprint } = causes.find(({ name }) => name === "SeatsUsedUp");
  expect(await inbox.list("causes")).toMatchObject([{ fingerprint, message: "no seat is free for maya" }]);
});

test("FAILFORM_SOURCE names the source, unless the flag does", async () => {
  const receiver = await startReceiver();
  const fail = (...flags) =>
    run("failform", ["run", "--report-timeout", "45", ...flags, "--", "false"], {
      env: { FAILFORM_SOURCE: "nightly", FAILFORM_REPORT: receiver.url },
    });
  await fail();
  await fail("--source", "backup");
  expect(receiver.taken().map(({ source }) => source)).toEqual(["nightly", "backup"]);
  expect(await fail("--source", "two words")).toMatchObject({
    exitCode: 125,
    stderr: expect.stringContaining("without spaces"),
  });
});

test.each([
  ["failform", ["inbox", "--port", "0"]],
  ["release-api", ["--port", "0"]],
  ["node-daemon", ["status"]],
])("%s does not start on a bad rule", async (name, args) => {
  const cwd = scratch({ "rules.yaml": "- name: Broken\n  match: '('" });
  expect(await run(name, [...args, "--rules", "rules.yaml"], { cwd })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/rules\.yaml:2.*not a regular expression/s),
  });
});

test("two scripts that fail without a word are two causes, and each repeat joins its own", async () => {
  const inbox = await startInbox();
  const job = (script) => `job_queue: lab\ntest_data: {test_cmds: ${script}}`;
  const fail = JSON.stringify({ StartAt: "End", States: { End: { Type: "Fail" } } });
  const cwd = scratch({
    "backup.sh": "#!/bin/sh\nexit 1",
    "restore.sh": "#!/bin/sh\nexit 1",
    "backup.yaml": job("./backup"),
    "restore.yaml": job("./restore"),
    "agent.yaml": "agent_id: a\ntest_command: exit 1",
    "backup.json": fail,
    "restore.json": fail,
  });
  for (const name of ["backup", "restore", "backup"]) {
    await Promise.all([
      run("failform", ["run", ...inbox.flags, "--", "sh", `${name}.sh`], { cwd }),
      run("device-agent", ["run", `${name}.yaml`, "-c", "agent.yaml", ...inbox.flags], { cwd }),
      run("workflow-runner", [`${name}.json`, ...inbox.flags], { cwd }),
    ]);
  }
  const counts = (await inbox.list("causes")).map((cause) => `${sourcesOf(cause)} ${cause.count}`);
  expect(counts.sort()).toEqual(
    ["device-agent", "failform", "workflow-runner"].flatMap((source) => [`${source} 1`, `${source} 2`]),
  );
});

test("a secret in --group-key or --subject is masked", async () => {
  const receiver = await startReceiver();
  const flags = [
    "--secret-env",
    "PIN",
    "--group-key",
    "k/Sup3rVal",
    "--subject",
    "s/Sup3rVal",
    "--report-timeout",
    "45",
  ];
  await run("failform", ["run", ...flags, "--", "false"], {
    env: { PIN: "Sup3rVal", FAILFORM_REPORT: receiver.url },
  });
  expect(receiver.taken()).toMatchObject([{ subject: "s/***", data: { groupKey: "k/***" } }]);
});

test("--group-key makes one cause of whatever a command says", async () => {
  const inbox = await startInbox();
  for (const words of ["error: the moon is full", "fatal: no cheese"])
    await run("failform", [
      "run",
      "--group-key",
      "moon",
      ...inbox.flags,
      "--",
      "sh",
      "-c",
      `echo ${words}; exit 1`,
    ]);
  expect(await inbox.list("causes")).toMatchObject([
    { count: 2, grouping: { by: "groupKey", what: "moon" } },
  ]);
});
