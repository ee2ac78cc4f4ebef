// Moves between views without a reload. Each entry of the history keeps what its URL does not.
import { linkTo, parseQuery } from "./location.js";
import { currentPlace, isReturning, type Place, returnTo, TOP } from "./place.js";

/** A view as it was left. */
interface Visit {
  search: string;
  place: Place;
  /** Those of the pages before this one, "" being the first. The inbox's cursors only lead on. */
  cursors: string[];
}

interface Entry extends Visit {
  /** The last list of causes and the last cause on the way here, for the page's own back links. */
  behind: { causes?: Visit; cause?: Visit };
}

// Browsers limit how often an entry may be rewritten.
const SAVE_AFTER_MS = 300;
let saving: ReturnType<typeof setTimeout> | undefined;

export function currentEntry(): Entry {
  return history.state ?? { search: location.search, place: TOP, cursors: [], behind: {} };
}

/** Goes to the first page under these filters. An empty one is taken away. */
export function setFilters(
  filters: Record<string, string | undefined>,
  how: "pushState" | "replaceState" = "pushState",
): void {
  const url = linkTo({ ...parseQuery(location.search), ...filters, cursor: undefined });
  enter({ search: new URL(url, location.href).search, place: { scroll: scrollY }, cursors: [] }, how);
}

/** Follows the page's own links. A link or a click that asks for a new tab is left alone. */
export function followLinks(): void {
  // The browser would scroll before the view has its data, and so its height.
  history.scrollRestoration = "manual";
  returnTo(currentEntry().place);
  addEventListener("popstate", () => {
    clearTimeout(saving);
    returnTo(currentEntry().place);
  });
  addEventListener("scroll", () => {
    clearTimeout(saving);
    saving = setTimeout(savePlace, SAVE_AFTER_MS);
  });
  addEventListener("beforeunload", savePlace);
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const { button, metaKey, ctrlKey, shiftKey, altKey } = event;
    if (!link || link.target || button !== 0 || metaKey || ctrlKey || shiftKey || altKey) return;
    event.preventDefault();
    const { search } = link;
    const earlier = Object.values(currentEntry().behind).find((visit) => visit.search === search);
    const isBack = earlier && "back" in link.dataset;
    enter(isBack ? earlier : { search, place: TOP, cursors: cursorsBefore(search) }, "pushState");
  });
}

function enter(visit: Visit, how: "pushState" | "replaceState"): void {
  savePlace();
  const { behind, ...left } = currentEntry();
  const { view, report, cause } = parseQuery(left.search);
  const passed = view || report ? {} : { [cause ? "cause" : "causes"]: left };
  const entry: Entry = { ...visit, behind: { ...behind, ...passed } };
  history[how](entry, "", `./${visit.search}`);
  dispatchEvent(new PopStateEvent("popstate"));
}

function savePlace(): void {
  if (!isReturning()) history.replaceState({ ...currentEntry(), place: currentPlace() }, "");
}

function cursorsBefore(search: string): string[] {
  const { cursor: from = "", ...here } = parseQuery(location.search);
  const { cursor: to, ...there } = parseQuery(search);
  if (!to || linkTo(here) !== linkTo(there)) return [];
  const cursors = [...currentEntry().cursors, from];
  return cursors.includes(to) ? cursors.slice(0, cursors.indexOf(to)) : cursors;
}
