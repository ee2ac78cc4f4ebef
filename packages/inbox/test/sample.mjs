// What the browser tests and docs/inbox.png show: a day on which a registry goes down, and a bad night.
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
  return reportsOf(streams, "sample", now);
}

const APPS = ["checkout", "storefront", "search", "mailer", "billing-api", "media", "ledger"];
const THINGS =
  "avatar basket coupon invoice locale manifest receipt session sitemap thumbnail voucher wishlist address banner catalog feed label refund review shipment tariff".split(
    " ",
  );
const TROUBLES = [
  ["TypeError", "THING is undefined"],
  ["ValidationError", "the THING has no owner"],
  ["NotFound", "no such THING"],
  ["SyntaxError", "the THING is not valid JSON"],
  ["Conflict", "the THING was changed by another request"],
  ["RangeError", "the THING is too large"],
  ["StaleCache", "the cached THING has expired"],
  ["KeyError", "the THING lacks a currency"],
  ["DecodeError", "the THING is not UTF-8"],
  ["Forbidden", "the THING belongs to another account"],
  ["Duplicate", "the THING exists already"],
  ["RenderError", "the template of the THING is empty"],
  ["LockError", "the THING is locked"],
  ["SchemaError", "the THING has an unknown field"],
];

const trivia = Array.from({ length: 290 }, (_, n) => {
  const [name, words] = TROUBLES[n % TROUBLES.length];
  const thing = THINGS[Math.floor(n / TROUBLES.length)];
  return {
    count: 2 + ((n * 7) % 6),
    from: 20 + ((n * 37) % 900),
    to: n % 4 === 0 ? (n * 13) % 4 : 5 + (n % 14),
    source: APPS[(n * 3 + (n >> 3)) % APPS.length],
    subject: () => `GET /${thing}`,
    environment: ["production", "staging", "production", "dev", "production"][n % 5],
    data: () => level(name, words.replace("THING", thing)),
  };
});

const poolExhausted = level("PoolExhausted", "no connection to the orders database was free after 5 s", {
  fault: "infrastructure",
  hint: "raise the pool's size, or find what holds its connections",
});
const outage = (source, count, environment = "production") => ({
  count,
  from: 38,
  to: 4,
  source,
  environment,
  subject: (n) => ["POST /orders", "GET /basket", "POST /payments"][n % 3],
  data: () => level("RequestFailed", "the request failed", { phase: "request", cause: poolExhausted }),
});
const steady = (name, message, fields) => ({
  subject: () => "worker",
  data: () => level(name, message),
  ...fields,
});

const night = [
  outage("checkout", 1900),
  outage("storefront", 640),
  outage("billing-api", 210),
  { ...outage("checkout", 12, "staging"), from: 200, to: 170 },
  // Both have more reports than the outage, and matter less.
  steady("FixtureMissing", "the load test has no seed data", {
    count: 3100,
    from: 90,
    to: 0,
    source: "search",
    environment: "staging",
  }),
  steady("Deprecated", "the v1 export is still being called", {
    count: 3000,
    from: 700,
    to: 0,
    source: "ledger",
  }),
  steady("Bounced", "the mail server rejected the recipient", {
    count: 20,
    from: 1400,
    to: 70,
    source: "mailer",
  }),
  steady("CrawlerBlocked", "a crawler asked for a page that is gone", {
    count: 900,
    from: 600,
    to: 0,
    source: "storefront",
  }),
  ...streams.slice(3),
  ...trivia,
  ...streams.slice(2, 3),
];

/**
 * Fills an inbox with 300 causes. The worst is a production outage that follows a rollout, and is not among the 50 last
 * seen. One spikes, and three are muted.
 */
export async function sendBadNight(url, now = Date.now()) {
  async function call(path, body) {
    const response = await fetch(`${url}/v1/${path}`, body && { method: "POST", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  await call("reports", {
    specversion: "1.0",
    type: "failform.change.v1",
    id: "rollout",
    source: "checkout",
    subject: "deployment/checkout",
    environment: "production",
    time: new Date(now - 41 * MINUTE).toISOString(),
    data: { message: "checkout v212 rolled out" },
  });
  const reports = reportsOf(night, "night", now).sort((a, b) => a.time.localeCompare(b.time));
  while (reports.length > 0) await call("reports", reports.splice(0, 1000));
  const spike = steady("Bounced", "the mail server rejected the recipient", {
    count: 400,
    from: 2,
    to: 0,
    source: "mailer",
  });
  await call("reports", reportsOf([spike], "spike", now));
  for (const words of ["crawler", "sitemap locked", "banner undefined"]) {
    const { results } = await call(`causes?q=${words}`);
    await call(`causes/${results[0].fingerprint}/mute`, { for: "8h" });
  }
}

function reportsOf(all, prefix, now) {
  return all.flatMap(({ count, from, to, source, subject, data, environment = "production" }, stream) =>
    Array.from({ length: count }, (_, n) => {
      const even = n / (count - 1);
      const uneven = even + Math.sin(even * Math.PI * 7) / 25;
      return {
        specversion: "1.0",
        type: "failform.failure.v1",
        id: `${prefix}-${stream}-${n}`,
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
