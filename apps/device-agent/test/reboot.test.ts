import { expect, test, vi } from "vitest";
import { DEVICE } from "./support/maas.js";
import { bench } from "./support/stage.js";

// The real thing, but for the two minutes that a command which hangs would take.
vi.mock("@failform/exec", async (original) => {
  const exec = await original();
  const runCommand = (command, args, options) =>
    exec.runCommand(command, args, args.includes("sleep 600") ? { ...options, timeoutMs: 1 } : options);
  return { ...exec, runCommand };
});

test("a failed reboot script exits 1, with its output as the cause", async () => {
  const place = bench({ ssh: "exit 255" });
  const { exitCode } = await place.connector("noprovision", "provision", {
    ...DEVICE,
    reboot_script: ["echo 'relay 4 is stuck'; false"],
  });
  const entry = JSON.parse(place.read("device-connector-error.json")).provision_exception_info;
  expect([exitCode, entry]).toMatchObject([
    1,
    { exception_name: "ProvisioningError", exception_cause: "Error('relay 4 is stuck')" },
  ]);
});

test.each([
  ["noprovision", "reboot_script", "sleep 600", "RecoveryError"],
  ["muxpi", "reboot_script", "sleep 600", "RecoveryError"],
  ["muxpi", "reboot_script", "false", "ProvisioningError"],
  ["muxpi", "control_host_reboot_script", "sleep 600", "ProvisioningError"],
  ["muxpi", "control_host_reboot_script", "false", "ProvisioningError"],
])("in %s, a %s of `%s` is a %s", async (type, setting, command, name) => {
  const place = bench({ ssh: "exit 255" }, { "attachments/provision/image": "image" });
  const board = { control_host: "control.invalid", test_device: "card", control_host_reboot_script: "true" };
  const job = { provision_data: { use_attachment: "image" } };
  const { error } = await place.stage(type, "provision", { ...DEVICE, ...board, [setting]: [command] }, job);
  expect(error).toMatchObject({ name, message: `Failed to run the ${setting}`, fault: "infrastructure" });
});
