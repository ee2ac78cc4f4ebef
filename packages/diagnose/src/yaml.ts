// The entry of a bundle of its own, which load-yaml.cjs loads.
export { parseDocument } from "yaml";
