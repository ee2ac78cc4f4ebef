import type { Envelope } from "@failform/error-envelope";
import { z } from "zod";
import { labFailure, reboot, waitUntil } from "./commands.js";
import type { Connector, StageContext } from "./context.js";
import { AGENTS_OPTIONS, hostName, readDevice, readOptions, script, testDataSchema } from "./settings.js";
import { checkSsh } from "./ssh.js";

const BOOT_SECONDS = 360;
const deviceSchema = z.object({ device_ip: hostName, reboot_script: script });

/** For a device that keeps its image, and only has to be up. */
export const connector: Connector = { provision };

async function provision(context: StageContext): Promise<void> {
  const device = readDevice(context.device, deviceSchema);
  const { test_username } = readOptions(context.job, "test_data", testDataSchema);
  // Not refused: the phase runs only for a job that has some option, so labs' jobs give an arbitrary one.
  for (const option of Object.keys(context.job.at("provision_data").value ?? {})) {
    if (!(option in AGENTS_OPTIONS))
      context.log(`provision_data.${option} has no effect: this device keeps its image`);
  }
  const target = `${test_username}@${device.device_ip}`;
  const check = (): Promise<Envelope | null> => checkSsh(context, target);
  if (await waitUntil(context, 0, check)) {
    context.log(`${target} does not answer: rebooting it`);
    await reboot(context, device.reboot_script);
    const failure = await waitUntil(context, BOOT_SECONDS, check);
    if (failure) throw labFailure("Failed to boot test image!", failure);
  }
  context.log(`${target} is up`);
}
