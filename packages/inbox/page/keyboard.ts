export function listenForShortcuts(): void {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.metaKey || event.ctrlKey || event.altKey) return;
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
      if (key !== "Escape") return;
      // Or the browser would also empty the search.
      event.preventDefault();
      document.querySelector("main")?.focus();
    } else if (key === "Escape") {
      document.querySelector("main")?.focus({ preventScroll: true });
    } else if (key === "/") {
      event.preventDefault();
      document.querySelector<HTMLElement>("input[type=search]")?.focus();
    } else if (key === "j" || key === "k") {
      const rows = [...document.querySelectorAll<HTMLElement>("a.row-link")];
      const current = rows.findIndex((row) => row.closest("li")?.contains(document.activeElement));
      rows[Math.max(current + (key === "j" ? 1 : -1), 0)]?.focus();
    }
  });
}
