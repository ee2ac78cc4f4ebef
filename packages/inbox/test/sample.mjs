// A day of reports in which a registry goes down: what the browser tests and docs/inbox.png show.
const MINUTE = 60_000;

const level = (name, message, fields = {}) => ({ name, message, cause: null, phase: null, ...fields });

const registryDown = level(
  "RegistryUnreachable",
  "registry registry.example.com:5000 refused the connection",
  {
    code: "REGISTRY_UNREACHABLE",
    fault: "infrastructure",
    retryable: true,
    hint: "check that the registry is running and that this host can reach it",
  },
);

const pull = (image) =>
  level(
    "ErrImagePull",
    `failed to pull image "registry.example.com:5000/${image}": dial tcp 192.0.2.40:5000: connect: connection refused`,
    {
      phase: "pull",
      details: { image: `registry.example.com:5000/${image}` },
      cause: registryDown,
    },
  );

export const nodeFailure = level(
  "UnexpectedOnDiskState",
  "unexpected on-disk state validating against worker",
  {
    phase: "validate",
    errors: [
      level("KernelArgumentsMissing", "missing expected kernel arguments: [hugepages=512]", {
        phase: "validate",
        fault: "infrastructure",
        hint: "mend what stopped the finalization, then apply the config again",
        excerpt: "BOOT_IMAGE=/ostree/lab/vmlinuz root=LABEL=root rw console=ttyS0",
        possibleCause: level("FinalizationFailed", "error: mkdir(boot/loader.1): Operation not permitted", {
          phase: "finalize",
          details: { unit: "ostree-finalize-staged.service" },
        }),
      }),
      level("FileMismatch", "content mismatch for file /etc/sysctl.d/90-hugepages.conf", {
        phase: "validate",
      }),
    ],
    suppressed: [level("UncordonFailed", "could not make the node schedulable again", { phase: "cleanup" })],
  },
);

const streams = [
  {
    count: 212,
    from: 48,
    to: 0,
    source: "workflow-runner",
    subject: (n) => `provision-vm/${4100 + n}`,
    data: (n) =>
      level("States.TaskFailed", 'the state "CloneTemplate" failed', {
        phase: "task",
        cause: pull(`clone:${n % 3}`),
      }),
  },
  {
    count: 87,
    from: 46,
    to: 1,
    source: "release-api",
    subject: (n) => `${["storefront", "billing", "search"][n % 3]}/v${40 + n}`,
    data: (n) =>
      level("DeployFailed", `release v${40 + n} did not become ready`, {
        phase: "deploy",
        cause: pull(`web:${n}`),
      }),
  },
  {
    count: 31,
    from: 44,
    to: 2,
    source: "device-agent",
    subject: (n) => `rpi4-${10 + (n % 9)}`,
    data: () =>
      level("TestFailed", "the test command exited with code 125", {
        phase: "test",
        details: { exitCode: 125 },
        excerpt:
          "Trying to pull registry.example.com:5000/tests:jammy...\nError: pinging container registry: connection refused",
        cause: pull("tests:jammy"),
        suppressed: [level("CleanupFailed", "the cleanup command exited with code 1", { phase: "cleanup" })],
      }),
  },
  {
    count: 64,
    from: 2900,
    to: 9,
    source: "release-api",
    subject: (n) => `reports/v${10 + (n % 4)}`,
    environment: "staging",
    data: () =>
      level("DeployFailed", "the release did not become ready", {
        phase: "deploy",
        cause: level("OOMKilled", 'container "worker" exceeded its memory limit of 256Mi', {
          fault: "user",
          hint: "raise the limit, or use less memory",
        }),
      }),
  },
  {
    count: 6,
    from: 400,
    to: 190,
    source: "node-daemon",
    subject: (n) => `worker-${n % 3}`,
    data: () => nodeFailure,
  },
  {
    count: 23,
    from: 1300,
    to: 75,
    source: "device-agent",
    subject: (n) => `nuc-${n % 2}`,
    data: () =>
      level("ProvisioningError", "the device did not come back after imaging", {
        phase: "provision",
        cause: level("ConnectionTimeout", "connection to pdu-3.example.com:443 timed out", {
          fault: "infrastructure",
          retryable: true,
        }),
      }),
  },
  {
    count: 41,
    from: 760,
    to: 640,
    source: "billing-api",
    subject: () => "POST /invoices",
    data: () =>
      level("ConnectionRefused", "connection to db.example.com:5432 was refused", {
        phase: "request",
        fault: "infrastructure",
      }),
  },
];

export function sampleReports(now = Date.now()) {
  return streams.flatMap(({ count, from, to, source, subject, data, environment = "production" }, stream) =>
    Array.from({ length: count }, (_, n) => {
      const even = n / (count - 1);
      const uneven = even + Math.sin(even * Math.PI * 7) / 25;
      return {
        specversion: "1.0",
        type: "failform.failure.v1",
        id: `sample-${stream}-${n}`,
        source,
        subject: subject(n),
        environment,
        instance: `host-${n % 4}`,
        time: new Date(now - (from - (from - to) * uneven) * MINUTE).toISOString(),
        data: data(n),
      };
    }),
  );
}
