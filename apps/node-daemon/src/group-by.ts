/** The items that share each value of `key`, in the order of first appearance. */
export function groupBy<Item, Key extends keyof Item>(
  items: Item[],
  key: Key,
): [Item[Key], [Item, ...Item[]]][] {
  const groups = new Map<Item[Key], [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(item[key]);
    if (group) group.push(item);
    else groups.set(item[key], [item]);
  }
  return [...groups];
}
