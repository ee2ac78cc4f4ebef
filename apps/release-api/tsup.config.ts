import { executable } from "../../tsup.base.js";

export default executable();
