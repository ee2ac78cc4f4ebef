import { alertmanager } from "./alertmanager/alertmanager.js";
import { otlpLogs, otlpTraces } from "./otlp/otlp.js";
import type { Protocol } from "./protocol.js";
import { sentryEnvelope, sentryStore } from "./sentry/sentry.js";

export const PROTOCOLS: Protocol[] = [sentryEnvelope, sentryStore, otlpLogs, otlpTraces, alertmanager];
