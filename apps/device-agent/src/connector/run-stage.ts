import { CONNECTORS, type Stage } from "./catalogue.js";
import type { StageContext } from "./context.js";
import { unsupported } from "./settings.js";
import { reserve } from "./stages/reserve.js";
import { runTests, type TestsFailed } from "./stages/run-tests.js";
import { recordingSerial } from "./stages/serial.js";

const FIRMWARE_HINT = "use Testflinger's own connector as the firmware_update_command";

/** Throws when the connector fails, and returns a result only when the user's tests do. */
export async function runStage(
  type: string,
  stage: Stage,
  context: StageContext,
): Promise<TestsFailed | undefined> {
  const connector = (await CONNECTORS[type]?.())?.connector;
  if (stage === "runtest") return recordingSerial(context, "test", () => runTests(context));
  if (stage === "provision") await recordingSerial(context, stage, async () => connector?.provision(context));
  if (stage === "reserve") await reserve(context);
  if (stage === "cleanup") await connector?.cleanup?.(context);
  if (stage === "firmware_update") throw unsupported("firmware_update_data", FIRMWARE_HINT);
  // Allocating needs only device-info.json, which every stage writes.
  return undefined;
}
