import type { Format } from "../format.js";
import { description } from "./describe/describe.js";
import { document } from "./document/document.js";
import { eventTable } from "./events/events.js";
import { podTable } from "./pod-table.js";

export const kubectlFormats: Format[] = [description, eventTable, podTable, document];
