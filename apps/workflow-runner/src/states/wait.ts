import { integerIn, TIMESTAMP } from "../fields/kinds.js";
import type { Fields } from "../fields/fields.js";
import type { Site } from "./site.js";
import type { State } from "../engine/machine.js";
import { sleep } from "../engine/stoppable.js";
import { loadSetting } from "./setting.js";
import { loadExit, loadInput, loadNext, loadOutput } from "./flow.js";

export function loadWait(fields: Fields, site: Site): State {
  const input = loadInput(fields, site);
  const seconds = loadSetting(fields, site, "Seconds", integerIn(0));
  const timestamp = loadSetting(fields, site, "Timestamp", TIMESTAMP);
  const given = ["Seconds", "Timestamp"].filter(
    (name) => name in fields.value || `${name}Path` in fields.value,
  );
  if (given.length !== 1) fields.reject([], "needs either Seconds or Timestamp");
  const output = loadOutput(fields, site);
  const exit = loadExit(fields, site, loadNext(fields, site));

  return async (raw, scope) => {
    const data = input(raw, scope);
    const delayMs = timestamp
      ? (await timestamp(data, scope)) - Date.now()
      : ((await seconds?.(data, scope)) ?? 0) * 1000;
    if (delayMs > 0) await sleep(Math.ceil(delayMs), scope.signal);
    return exit(data, output(data, scope), scope);
  };
}
