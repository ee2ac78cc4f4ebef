import { scratch } from "../../../e2e/support/executables.js";
import { runSuiteOn } from "./suite/index.js";

runSuiteOn(() => `sqlite:${scratch()}/releases.db`);
