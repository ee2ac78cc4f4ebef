import { library } from "../../tsup.base.js";

export default { ...library(["src/index.ts", "src/schema.ts"]), external: ["#load-yaml"] };
