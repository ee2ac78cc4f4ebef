export { startCluster } from "../../../scripts/lab/cluster.mjs";
