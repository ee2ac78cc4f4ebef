export { type Address, listen, serveUntilStopped } from "./serve.js";
