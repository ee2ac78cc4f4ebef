export { isLoopback } from "./loopback.js";
export { type Address, listen, serveUntilStopped } from "./serve.js";
