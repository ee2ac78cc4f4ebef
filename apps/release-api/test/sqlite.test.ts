import { scratch } from "@failform/test-support/executables";
import { runSuiteOn } from "./suite/index.js";

runSuiteOn(() => `sqlite:${scratch()}/releases.db`);
