import { expect, test } from "vitest";
import { listing, messagesOf } from "./support/configs.js";
import { callOnRoot } from "./support/in-process.js";
import { releasedHost } from "./support/released.js";

const STALE = "/etc/systemd/system/one.target.wants/a.service";
const KEYS = "/home/core/.ssh/authorized_keys.d/ignition";

test("a host that 0.1.0 applied to loses its old link, and then all that the config drops", async () => {
  const { root, config } = releasedHost("applied");
  expect(messagesOf(await callOnRoot("check", root, config))).toEqual([expect.stringContaining(STALE)]);
  expect(await callOnRoot("apply", root, config)).toMatchObject({
    state: "Done",
    changes: [`remove ${STALE}`],
  });
  expect(listing(root, "/var/lib").join()).not.toMatch(/AAAA|\$6\$/);
  await callOnRoot("apply", root, {});
  expect(listing(root).filter((line) => !/\/ \d+$|passwd|^\/usr/.test(line))).toEqual([
    "/etc/motd 644 original",
    "/etc/shadow 600 core:*:2:\n",
    // It was the host's, and differs from the config's. The presets disable it.
    expect.stringMatching(/^\/etc\/systemd\/system\/a.service 644 .*one.target/s),
  ]);
});

test("the first config after the upgrade can revoke what 0.1.0 set", async () => {
  const { root } = releasedHost("applied");
  expect((await callOnRoot("apply", root, {})).state).toBe("Done");
  expect(listing(root).join()).not.toMatch(/AAAA|\$6\$|->/);
});

test("an upgrade alone leaves the keys that 0.1.0 gave back, and an empty list revokes them", async () => {
  const { root, config } = releasedHost("dropped");
  expect(await callOnRoot("apply", root, config)).toMatchObject({ state: "Done", changes: [] });
  const users = [{ name: "core", sshAuthorizedKeys: [] }];
  expect((await callOnRoot("apply", root, { ...config, users })).changes).toEqual([`remove ${KEYS}`]);
});
