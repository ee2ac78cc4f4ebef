import type { Json } from "../../data/json.js";
import { runChildren } from "../../engine/children.js";
import { type Machine, NO_MACHINE, type State } from "../../engine/machine.js";
import type { Scope } from "../../engine/scope.js";
import type { Fields } from "../../fields/fields.js";
import { ARRAY, integerIn, OBJECT, oneOf, STRING } from "../../fields/kinds.js";
import { isExpression } from "../../query/jsonata/expression.js";
import { loadJsonataTemplate } from "../../query/jsonata/template.js";
import { loadPath, readerOf } from "../../query/path/read.js";
import { type Query, unchanged } from "../../query/query.js";
import { loadInput, loadResultFlow, loadTemplate } from "../flow.js";
import { withRecovery } from "../recovery.js";
import { checked, loadSetting } from "../setting.js";
import type { Site } from "../site.js";
import { loadBatcher } from "./batches.js";
import { loadTolerance } from "./tolerance.js";

export function loadMap(fields: Fields, site: Site): State {
  const input = loadInput(fields, site);
  const items = loadItems(fields, site);
  const selectorName = (!site.jsonata && fields.oneOf("ItemSelector", "Parameters")) || "ItemSelector";
  const selector = loadTemplate(fields, site, selectorName);
  const batcher = loadBatcher(fields, site);
  const concurrency = loadSetting(fields, site, "MaxConcurrency", integerIn(0));
  const machine = loadProcessor(fields, site);
  const tolerance = loadTolerance(fields, site, machine.isolated);
  const finish = loadResultFlow(fields, site);
  fields.optional("Label", STRING);
  for (const awsFeature of ["ItemReader", "ResultWriter"]) {
    if (fields.optional(awsFeature, OBJECT))
      site.needs.push({ path: [...fields.path, awsFeature], awsFeature });
  }

  return withRecovery(fields, site, async (raw, scope) => {
    const data = input(raw, scope);
    const found = await items(data, scope);
    const selected = selector ? await selectItems(found, selector, data, scope) : found;
    const batches = await batcher(selected, data, scope);
    const children = batches.map(({ input }) => ({ machine, input }));
    const atOnce = (await concurrency?.(data, scope)) || Infinity;
    return finish(await runChildren(scope, children, atOnce, await tolerance(batches, data, scope)), scope);
  });
}

function loadItems(fields: Fields, site: Site): Query<Json[]> {
  if (!site.jsonata) {
    const path = loadPath(fields, "ItemsPath");
    return checked(path ? readerOf(path, "ItemsPath") : unchanged, site, "ItemsPath", ARRAY);
  }
  if (!isExpression(fields.raw("Items"))) fields.optional("Items", ARRAY);
  return checked(loadJsonataTemplate(fields, "Items") ?? unchanged, site, "Items", ARRAY);
}

function loadProcessor(fields: Fields, site: Site): Machine {
  const name = fields.oneOf("ItemProcessor", "Iterator");
  if (name === undefined) fields.reject(["ItemProcessor"], "is required");
  const loaded = fields.object(name ?? "ItemProcessor", (processor) => {
    const mode = processor.object("ProcessorConfig", (config) => {
      config.optional("ExecutionType", oneOf("STANDARD", "EXPRESS"));
      return config.optional("Mode", oneOf("INLINE", "DISTRIBUTED"));
    });
    return site.loadBranch(processor, mode === "DISTRIBUTED");
  });
  return loaded ?? NO_MACHINE;
}

async function selectItems(items: Json[], selector: Query, data: Json, scope: Scope): Promise<Json[]> {
  const selected: Json[] = [];
  try {
    for (const [Index, Value] of items.entries()) {
      scope.item = { Index, Value };
      const pending = selector(data, scope);
      const item = pending instanceof Promise ? await pending : pending;
      scope.run.checkSize(item, "what ItemSelector gives");
      selected.push(item);
    }
    return selected;
  } finally {
    scope.item = undefined;
  }
}
