import type { Field } from "./fields.js";

type Condition = Record<string, string>;

const ROW = /^\s*([A-Za-z][\w./-]*)\s+(True|False|Unknown|<none>)(?:\s+|$)/;
const TIMES = /^(?:\w{3}, \d\d \w{3} \d{4} [\d:]{8} [+-]\d{4}\s*){0,2}/;
const KEYS = /^(?:message|reason|status|type|severity|observedGeneration|last\w+Time)$/;

export function isConditionRow(text: string): boolean {
  return ROW.test(text);
}

/** The table of a built-in kind, whose columns are the type, the status, and any of two times, a reason and a message. */
export function conditionRows(fields: Field[]): Condition[] {
  return fields.flatMap(({ key, value }): Condition[] => {
    const [head, type = "", status = ""] = (!key && ROW.exec(value)) || [];
    if (!head) return [];
    const rest = value.slice(head.length).replace(TIMES, "");
    const [reason = ""] = /^[A-Z]\w*(?=\s|$)/.exec(rest) ?? [];
    const message = rest.slice(reason.length).trim();
    return [{ type, status, ...(reason && { reason }), ...(message && { message }) }];
  });
}

/** A list whose items run into each other, as a custom resource's do. Its keys are sorted, so `type` ends an item. */
export function conditionList(fields: Field[]): Condition[] {
  const conditions: Condition[] = [];
  let item: Condition = {};
  for (const { key, value } of fields) {
    const name = nameOf(key);
    const isComplete = Object.keys(item).indexOf("type") > 0;
    if (isComplete || name in item || name === "conditions" || (name === "status" && !value)) {
      conditions.push(item);
      item = {};
    }
    if (KEYS.test(name) && value) item[name] = value;
  }
  return [...conditions, item].filter(
    ({ type, status = "", message, lastTransitionTime }) =>
      type && (status ? /^(?:True|False|Unknown)$/i.test(status) : message && lastTransitionTime),
  );
}

/** `Last Transition Time` was `lastTransitionTime`. */
export function nameOf(key: string): string {
  return key.replace(/^(?:[A-Z]+\b|[A-Z])/, (first) => first.toLowerCase()).replaceAll(" ", "");
}

export function isConditionKey(key: string): boolean {
  return KEYS.test(nameOf(key));
}
