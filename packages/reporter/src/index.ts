export { type Flushed, type FlushOptions, flushSpool } from "./flush.js";
export type { ReportOptions } from "./report.js";
export { createReporter, type Reporter, type ReporterOptions } from "./reporter.js";
export { expressErrorHandler } from "./services/express.js";
export { fastifyReporter } from "./services/fastify.js";
export { pinoSerializer } from "./services/pino.js";
export { causeFromResponse } from "./services/problem.js";
export type { ServiceOptions } from "./services/request.js";
export { reportUncaught } from "./services/uncaught.js";
