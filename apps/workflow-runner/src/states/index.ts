import { loadChoice } from "./choice/choice.js";
import { loadFail } from "./fail.js";
import { loadMap } from "./map/map.js";
import { loadParallel } from "./parallel.js";
import { loadPass } from "./pass.js";
import type { StateLoader } from "./site.js";
import { loadSucceed } from "./succeed.js";
import { loadTask } from "./task.js";
import { loadWait } from "./wait.js";

export const STATE_TYPES = new Map<string, StateLoader>([
  ["Task", loadTask],
  ["Pass", loadPass],
  ["Choice", loadChoice],
  ["Wait", loadWait],
  ["Succeed", loadSucceed],
  ["Fail", loadFail],
  ["Parallel", loadParallel],
  ["Map", loadMap],
]);
