// The judge is the real systemctl, which works on a twin of the host with --root.
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { expect, test } from "vitest";
import { listing, messagesOf, onRoot } from "./support/configs.js";

const [ETC, USR] = ["etc/systemd/system", "usr/lib/systemd/system"];
const PRESET = "usr/lib/systemd/system-preset/90.preset";
const install = (...lines) => `[Install]\n${lines.join("\n")}\n`;
const unit = (...lines) => `[Service]\nExecStart=/bin/true\n${install(...lines)}`;
const [ONE, TWO] = ["WantedBy=one.target", "WantedBy=two.target"];
const on = (name, contents) => ({ name, contents, enabled: true });
const off = (name, contents) => ({ name, contents, enabled: false });
const dropins = (contents) => [{ name: "10.conf", contents }];

function systemctl(root, command) {
  const { status, stderr, error } = spawnSync("systemctl", [`--root=${root}`, ...command.split(" ")], {
    encoding: "utf8",
  });
  if (error) throw error;
  return { status, stderr };
}

function put(root, path, text) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  if (text.startsWith("-> ")) symlinkSync(text.slice(3), join(root, path));
  else writeFileSync(join(root, path), text);
}

function newHost({ host = {}, before = [] }) {
  const root = scratch({ [PRESET]: "disable *\n" });
  mkdirSync(join(root, ETC), { recursive: true });
  for (const [path, text] of Object.entries(host)) put(root, path, text);
  for (const command of before) expect(systemctl(root, command)).toMatchObject({ status: 0 });
  return root;
}

function writeUnits(root, units) {
  for (const { name, contents, dropins = [] } of units) {
    if (contents) put(root, `${ETC}/${name}`, contents);
    for (const dropin of dropins) put(root, `${ETC}/${name}.d/${dropin.name}`, dropin.contents);
  }
}

const unitsIn = (root) => listing(root, `/${ETC}`).filter((line) => !/\/ \d+$/.test(line));
const vendor = { [`${USR}/a.service`]: unit(ONE) };
const getty = { [`${USR}/t@.service`]: unit(ONE, "DefaultInstance=d") };

test.each([
  [
    "every kind of link",
    {
      units: [
        on("a.service", unit(`${ONE} "two.target"`, "RequiredBy=\\\n three.target", "Alias=b.service")),
      ],
      judge: ["enable a.service"],
    },
  ],
  [
    "[Install] in a drop-in",
    {
      host: { [`${USR}/a.service`]: "[Service]\n" },
      units: [{ ...on("a.service"), dropins: dropins(install(TWO)) }],
      judge: ["enable a.service"],
    },
  ],
  [
    "a drop-in that resets the list",
    {
      host: vendor,
      before: ["enable a.service"],
      units: [{ ...on("a.service"), dropins: dropins(install("WantedBy=", TWO)) }],
      judge: ["disable a.service", "enable a.service"],
    },
  ],
  [
    "the host's drop-ins, one overriding another",
    {
      host: {
        ...vendor,
        [`${USR}/a.service.d/10.conf`]: install("WantedBy=no.target"),
        [`${ETC}/a.service.d/10.conf`]: install(TWO),
        [`${USR}/a.service.d/20.conf`]: install("Alias=b.service"),
        [`${USR}/a.service.d/30.txt`]: install("WantedBy=no.target"),
      },
      units: [on("a.service")],
      judge: ["enable a.service"],
    },
  ],
  [
    "a template's drop-in, for an instance",
    {
      host: {
        ...getty,
        [`${USR}/t@.service.d/10.conf`]: install("WantedBy=%p-%i.target", "Alias=u@.service"),
      },
      units: [on("t@x.service")],
      judge: ["enable t@x.service"],
    },
  ],
  [
    "specifiers",
    {
      units: [on("a-b.service", unit("WantedBy=%j.target %N.target %u.target"))],
      judge: ["enable a-b.service"],
    },
  ],
  [
    "a new target",
    {
      host: { [`${ETC}/a.service`]: unit(ONE, "Alias=b.service") },
      before: ["enable a.service"],
      units: [on("a.service", unit(TWO))],
      judge: ["reenable a.service"],
    },
  ],
  [
    "a link that is left from long ago",
    {
      host: { [`${ETC}/a.service`]: unit(TWO) },
      before: ["enable a.service"],
      units: [on("a.service", unit(TWO))],
      stale: true,
      judge: ["reenable a.service"],
    },
  ],
  [
    "a unit that overrides the vendor's",
    {
      host: vendor,
      before: ["enable a.service"],
      units: [on("a.service", unit(ONE, TWO))],
      judge: ["reenable a.service"],
    },
  ],
  [
    "an override that lacks the vendor's Also",
    {
      host: { ...vendor, [`${USR}/b.service`]: unit(TWO, "Also=a.service") },
      before: ["enable b.service"],
      units: [on("b.service", unit(TWO))],
      judge: ["reenable b.service"],
    },
  ],
  [
    "a link to the vendor's unit that someone added",
    { host: vendor, stale: true, units: [on("a.service")], judge: ["enable a.service"] },
  ],
  [
    "a default instance, beside one of the host's",
    { host: getty, before: ["enable t@x.service"], units: [on("t@.service")], judge: ["enable t@.service"] },
  ],
  [
    "a template that a template wants",
    { units: [on("t@.service", unit("WantedBy=u@.target"))], judge: ["enable t@.service"] },
  ],
  [
    "disabling a template",
    {
      host: getty,
      before: ["enable t@x.service t@y.service"],
      units: [off("t@.service")],
      judge: ["disable t@.service"],
    },
  ],
  [
    "disabling one instance",
    {
      host: getty,
      before: ["enable t@x.service t@y.service"],
      units: [off("t@x.service")],
      judge: ["disable t@x.service"],
    },
  ],
  [
    "Also, with one absent and one masked",
    {
      host: { ...vendor, [`${ETC}/m.service`]: "-> /dev/null" },
      units: [on("b.service", unit(TWO, "Also=a.service gone.service m.service"))],
      judge: ["enable b.service"],
    },
  ],
  [
    "disabling with Also and an alias",
    {
      host: { ...vendor, [`${USR}/b.service`]: unit(TWO, "Alias=c.service", "Also=a.service") },
      before: ["enable b.service"],
      stale: true,
      units: [off("b.service")],
      judge: ["disable b.service"],
    },
  ],
  [
    "Also of a unit that is disabled",
    {
      host: vendor,
      units: [off("a.service"), on("b.service", unit(TWO, "Also=a.service"))],
      judge: ["enable b.service", "disable a.service"],
    },
  ],
  [
    "the vendor's alias as the name",
    {
      host: { ...vendor, [`${USR}/b.service`]: "-> a.service" },
      units: [on("b.service")],
      judge: ["enable b.service"],
    },
  ],
  [
    "an alias that moves to another unit",
    {
      host: { [`${USR}/a.service`]: unit("Alias=dm.service") },
      before: ["enable a.service"],
      units: [on("b.service", unit("Alias=dm.service")), off("a.service")],
      judge: ["disable a.service", "enable b.service"],
    },
  ],
  [
    "a linked unit",
    {
      host: { "opt/a.service": unit(ONE), [`${ETC}/a.service`]: "-> /opt/a.service" },
      units: [on("a.service")],
      judge: ["enable a.service"],
    },
  ],
  [
    "presets",
    {
      host: {
        [PRESET]: "enable [ab].service\nenable t@.service x y\ndisable *\n",
        [`${ETC}/c.service`]: unit(ONE),
      },
      before: ["enable c.service"],
      units: ["a", "c", "t@"].map((name) => ({ name: `${name}.service`, contents: unit(ONE) })),
      judge: ["preset a.service c.service t@.service"],
    },
  ],
  [
    "a template that no preset can enable",
    {
      host: { [PRESET]: "" },
      units: [{ name: "t@.service", contents: unit(ONE) }],
      judge: ["preset t@.service"],
    },
  ],
])("agrees with systemctl on %s", async (_, situation) => {
  const [root, twin] = [newHost(situation), newHost(situation)];
  const { units, judge, stale } = situation;
  if (stale)
    for (const one of [root, twin]) put(one, `${ETC}/old.target.wants/a.service`, `-> /${USR}/a.service`);
  expect((await onRoot("check", root, { units })).exitCode).toBe(1);
  expect(await onRoot("apply", root, { units })).toMatchObject({ state: "Done" });
  writeUnits(twin, units);
  for (const command of judge) expect(systemctl(twin, command)).toMatchObject({ status: 0 });
  expect(unitsIn(root)).toEqual(unitsIn(twin));
  expect((await onRoot("apply", root, { units })).changes).toEqual([]);
});

test.each([
  ["a masked unit", { ...vendor, [`${ETC}/a.service`]: "-> /dev/null" }, on("a.service"), "is masked"],
  ["a template with no instance", {}, on("t@.service", unit(ONE)), "needs an instance"],
  ["a target that is no unit", {}, on("a.service", unit("WantedBy=multi-user")), "is not a unit's name"],
  ["an alias of another type", {}, on("a.service", unit("Alias=a.socket")), "cannot be a name"],
  [
    "another unit's alias",
    { ...vendor, [`${ETC}/dm.service`]: `-> /${USR}/a.service` },
    on("b.service", unit("Alias=dm.service")),
    "would replace",
  ],
])("refuses %s, as systemctl does", async (_, host, wanted, words) => {
  const root = newHost({ host });
  expect(messagesOf(await onRoot("apply", root, { units: [wanted] }))).toEqual([
    expect.stringContaining(words),
  ]);
  writeUnits(root, [wanted]);
  expect(systemctl(root, `enable ${wanted.name}`).status).toBe(1);
});

test.each([
  ["that the host had enabled", { host: vendor, before: ["enable a.service"], units: [on("a.service")] }],
  ["that the presets enable", { host: { ...vendor, [PRESET]: "enable a.*\n" }, units: [off("a.service")] }],
  ["whose override goes", { host: { ...vendor, [PRESET]: "" }, units: [on("a.service", unit(TWO))] }],
  [
    "whose drop-in goes",
    { host: { ...vendor, [PRESET]: "" }, units: [{ ...on("a.service"), dropins: dropins(install(TWO)) }] },
  ],
  ["that only an Also had enabled", { host: vendor, units: [on("b.service", unit(TWO, "Also=a.service"))] }],
  [
    "that brought in another",
    {
      host: { [`${USR}/a.service`]: unit(ONE, "Also=b.service"), [`${USR}/b.service`]: unit(ONE) },
      units: [on("a.service")],
    },
  ],
])("a unit %s returns to its preset when it leaves the config", async (_, situation) => {
  const [root, twin] = [newHost(situation), newHost(situation)];
  await onRoot("apply", root, { units: situation.units });
  expect((await onRoot("apply", root, {})).state).toBe("Done");
  expect(systemctl(twin, "preset a.service").status).toBe(0);
  expect(unitsIn(root)).toEqual(unitsIn(twin));
});

test.each(["", "disable *"])(
  "a unit that the host was provisioned with goes when it leaves the config, under the presets %j",
  async (preset) => {
    const contents = unit(ONE, "Alias=b.service");
    const root = newHost({
      host: { [PRESET]: preset, [`${ETC}/a.service`]: contents },
      before: ["enable a.service"],
    });
    expect((await onRoot("apply", root, { units: [on("a.service", contents)] })).changes).toEqual([]);
    await onRoot("apply", root, {});
    expect(unitsIn(root)).toEqual([]);
  },
);

test("the host's own unit is given back, even if a later config had its very contents", async () => {
  const root = newHost({
    host: { [PRESET]: "", [`${ETC}/a.service`]: unit(ONE) },
    before: ["enable a.service"],
  });
  const before = unitsIn(root);
  for (const units of [[on("a.service", unit(TWO))], [on("a.service", unit(ONE))], []])
    expect((await onRoot("apply", root, { units })).state).toBe("Done");
  expect(unitsIn(root)).toEqual(before);
});

test("a generated unit passes for enabled, and gets no link", async () => {
  const root = newHost({ host: { "run/systemd/generator/a.service": unit(ONE) } });
  const units = [on("a.service")];
  expect([
    systemctl(root, "is-enabled a.service").status,
    systemctl(root, "enable a.service").status,
  ]).toEqual([0, 1]);
  expect((await onRoot("check", root, { units })).exitCode).toBe(0);
  expect(await onRoot("apply", root, { units })).toMatchObject({ state: "Done", changes: [] });
});

test("on the operator's node, check lets pass the old links that the operator leaves", async () => {
  const root = newHost({ host: { [`${ETC}/a.service`]: unit(ONE) }, before: ["enable a.service"] });
  const units = [on("a.service", unit(TWO))];
  writeUnits(root, units);
  systemctl(root, "enable a.service");
  expect((await onRoot("check", root, { units })).exitCode).toBe(1);
  put(root, "etc/machine-config-daemon/currentconfig", "{}");
  expect((await onRoot("check", root, { units })).exitCode).toBe(0);
});

test("a unit with no contents that the host lacks is skipped, and a drop-in alone switches nothing", async () => {
  const root = newHost({ host: vendor, before: ["enable a.service"] });
  const units = [
    on("gone.service"),
    off("away.service"),
    { name: "a.service", dropins: dropins("[Service]\nNice=1\n") },
  ];
  const { state, stderr } = await onRoot("apply", root, { units });
  expect([state, stderr.match(/skipped unit \S+/g)]).toEqual([
    "Done",
    ['skipped unit "gone.service":', 'skipped unit "away.service":'],
  ]);
  expect((await onRoot("check", root, { units })).exitCode).toBe(0);
  await onRoot("apply", root, {});
  expect(systemctl(root, "is-enabled a.service").status).toBe(0);
});

test("check notices one missing link of several, and a unit that is off its preset", async () => {
  const root = newHost({});
  const units = [on("a.service", unit(ONE, TWO)), { name: "b.service", contents: unit(ONE) }];
  await onRoot("apply", root, { units });
  rmSync(join(root, ETC, "two.target.wants/a.service"));
  systemctl(root, "enable b.service");
  expect(messagesOf(await onRoot("check", root, { units }))).toEqual([
    `unit "b.service" follows the host's presets, but the link "/${ETC}/one.target.wants/b.service" should not be there`,
    `unit "a.service" expected enabled=true, but the link "/${ETC}/two.target.wants/a.service" does not lead to /${ETC}/a.service`,
  ]);
});
