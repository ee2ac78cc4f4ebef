export { startHost } from "../../../scripts/lab/host.mjs";
