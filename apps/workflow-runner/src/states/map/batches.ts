import type { Json, JsonObject } from "../../data/json.js";
import type { MaybePromise } from "../../data/maybe-promise.js";
import { byteLength } from "../../data/size.js";
import type { Scope } from "../../engine/scope.js";
import { StateError } from "../../failures/state-error.js";
import type { Fields } from "../../fields/fields.js";
import { integerIn } from "../../fields/kinds.js";
import { loadTemplate } from "../flow.js";
import { loadSetting } from "../setting.js";
import type { Site } from "../site.js";

/** The input of one child of a Map, and how many items it stands for. */
export interface Batch {
  input: Json;
  items: number;
}

type Batcher = (items: Json[], data: Json, scope: Scope) => MaybePromise<Batch[]>;

export function loadBatcher(map: Fields, site: Site): Batcher {
  const batcher = map.object("ItemBatcher", (fields): Batcher => {
    const maxItems = loadSetting(fields, site, "MaxItemsPerBatch", integerIn(1));
    const maxBytes = loadSetting(fields, site, "MaxInputBytesPerBatch", integerIn(1));
    const shared = loadTemplate(fields, site, "BatchInput");
    if (!Object.keys(fields.value).some((name) => name.startsWith("Max")))
      fields.reject([], "needs MaxItemsPerBatch or MaxInputBytesPerBatch");

    return async (items, data, scope) =>
      pack(
        items,
        shared ? { BatchInput: await shared(data, scope) } : {},
        (await maxItems?.(data, scope)) ?? Infinity,
        Math.min((await maxBytes?.(data, scope)) ?? Infinity, scope.run.settings.maxPayloadBytes),
      );
  });
  return batcher ?? ((items) => items.map((input) => ({ input, items: 1 })));
}

function pack(items: Json[], base: JsonObject, maxItems: number, maxBytes: number): Batch[] {
  // Each item also takes a comma, except the first.
  const emptyRoom = maxBytes - byteLength({ ...base, Items: [] }) + 1;
  const groups: Json[][] = [];
  let room = 0;
  for (const [index, item] of items.entries()) {
    const size = byteLength(item) + 1;
    if (size > emptyRoom) {
      const message = `item ${index} does not fit in a batch of ${maxBytes} bytes`;
      throw StateError.of("States.DataLimitExceeded", message);
    }
    const open = groups.at(-1);
    const fits = open && open.length < maxItems && size <= room;
    if (fits) open.push(item);
    else groups.push([item]);
    room = (fits ? room : emptyRoom) - size;
  }
  return groups.map((Items) => ({ input: { ...base, Items }, items: Items.length }));
}
