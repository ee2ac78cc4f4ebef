export function listenForShortcuts(): void {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.metaKey || event.ctrlKey || event.altKey) return;
    const isTyping =
      target instanceof Element && target.matches("input:not([type=checkbox]), select, textarea");
    if (key === "Escape") {
      // Or the browser would also empty the search.
      event.preventDefault();
      document.querySelector("main")?.focus({ preventScroll: true });
    } else if (isTyping) {
      return;
    } else if (key === "/") {
      event.preventDefault();
      document.querySelector<HTMLElement>("input[type=search]")?.focus();
    } else if (key === "j" || key === "k") {
      const rows = [...document.querySelectorAll<HTMLElement>("a.row-link")];
      const current = rows.findIndex((row) => row.closest("li")?.contains(document.activeElement));
      rows[Math.max(current + (key === "j" ? 1 : -1), 0)]?.focus();
    } else if (key === "x") {
      document.activeElement?.closest("li")?.querySelector<HTMLElement>("[type=checkbox]")?.click();
    } else if (/^[a-z]$/.test(key) && !event.repeat) {
      document.querySelector<HTMLElement>(`[aria-keyshortcuts=${key}]`)?.click();
    }
  });
}
