/** `work`, which is done only once for a text that was given recently. Callers share each result. */
export function remembering<Result>(
  work: (text: string) => Result,
  maxTexts = 500,
): (text: string) => Result {
  const recent = new Map<string, { result: Result }>();
  return (text) => {
    const known = recent.get(text);
    if (known) return known.result;
    if (recent.size >= maxTexts) recent.clear();
    const result = work(text);
    recent.set(text, { result });
    return result;
  };
}
