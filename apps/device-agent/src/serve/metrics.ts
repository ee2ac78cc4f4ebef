import { createServer, type Server } from "node:http";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Phase, PhaseEnd } from "../phases.js";

/** Named as Testflinger's agent names them, so that a lab's dashboards go on working. */
export class Metrics {
  private readonly registry = new Registry();
  readonly jobs = this.counter("jobs_total", "Jobs taken");
  private readonly recoveries = this.counter(
    "recovery_failures_total",
    "Devices that could not be recovered",
  );
  private readonly failures = this.counter("failures_total", "Failed phases", ["test_phase"]);
  readonly failedJobs = this.counter("failed_jobs_total", "Failed jobs, by who has to act", ["fault"]);
  private readonly durations = new Histogram({
    name: "phase_duration_seconds",
    help: "How long each phase's command ran",
    labelNames: ["test_phase"],
    buckets: [60, 120, 300, 600, 1800, 3600, 7200, 14_400],
    registers: [this.registry],
  });

  constructor(agentId: string, waiting: () => number) {
    this.registry.setDefaultLabels({ agent_id: agentId });
    const outbox: Gauge = new Gauge({
      name: "outbox_messages",
      help: "Messages that wait for the server",
      registers: [this.registry],
      collect: () => outbox.set(waiting()),
    });
  }

  phaseEnded(phase: Phase, { seconds, error, unrecoverable }: PhaseEnd): void {
    if (seconds !== undefined) this.durations.observe({ test_phase: phase }, seconds);
    if (error) this.failures.inc({ test_phase: phase });
    if (unrecoverable) this.recoveries.inc();
  }

  createServer(): Server {
    return createServer(async (request, response) => {
      const path = request.url?.split("?")[0];
      if (path === "/healthz") response.end("ok\n");
      else if (path !== "/metrics" && path !== "/") response.writeHead(404).end();
      else response.setHeader("content-type", this.registry.contentType).end(await this.registry.metrics());
    });
  }

  private counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }
}
