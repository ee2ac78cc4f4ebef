// Each situation is provoked on a real cluster by a system test, and replayed from its recording by a unit
// test. `ends` is when its wait ends: "now", after the "grace" period, or at the "deadline".

const restricted = { labels: { "pod-security.kubernetes.io/enforce": "restricted" } };
const noPods = { quota: { pods: "0" } };
const traceback = String.raw`printf 'starting\nTraceback (most recent call last):\n  File "app.py", line 3, in <module>\n    port = os.environ["PORT"]\nKeyError: PORT\n'; exit 1`;
const hungry = (m) => ({ ...m.sh("exec tail /dev/zero"), resources: { limits: { memory: "24Mi" } } });
export const untilStopped = "trap 'exit 0' TERM; sleep 3600 & wait";
const said = { name: "ConnectorFailed", message: "no such device", phase: "provision", cause: null };

export const situations = {
  "missing-image": {
    make: (m, name) => m.task(name, { image: m.missing }),
    ends: "now",
    error: {
      name: "ErrImagePull",
      message: /no-such-tag.*not found/,
      retryable: false,
      cause: { name: "ImageNotFound" },
    },
  },
  "bad-reference": {
    make: (m, name) => m.deployment(name, { image: "Not An Image" }),
    ends: "now",
    error: { name: "InvalidImageName", message: /Not An Image/, fault: "user" },
  },
  "never-pull": {
    make: (m, name) => m.daemonSet(name, { image: m.missing, imagePullPolicy: "Never" }),
    ends: "now",
    error: { name: "ErrImageNeverPull", message: /no-such-tag/ },
  },
  "missing-command": {
    make: (m, name) => m.statefulSet(name, { command: ["nonesuch"] }),
    ends: "now",
    error: { name: "StartError", message: /^exec: "nonesuch": executable file not found/ },
  },
  "out-of-memory": {
    make: (m, name) => m.deployment(name, hungry(m)),
    ends: "now",
    error: { name: "OOMKilled", message: /limit of 24Mi/, details: { limit: "24Mi" } },
  },
  "failed-task": {
    make: (m, name) => m.task(name, m.sh(traceback)),
    ends: "now",
    error: {
      name: "ContainerFailed",
      details: { exitCode: 1, container: "app" },
      cause: { name: "KeyError" },
    },
  },
  "silent-task": {
    make: (m, name) => m.task(name, m.sh("echo one; echo two; exit 7")),
    ends: "now",
    error: {
      name: "ContainerFailed",
      message: 'container "app" exited with code 7',
      cause: null,
      excerpt: "one\ntwo",
    },
  },
  "termination-message": {
    make: (m, name) => m.task(name, m.sh(`echo 'the licence ran out' >/dev/termination-log; ${traceback}`)),
    ends: "now",
    error: { name: "ContainerFailed", cause: { message: "the licence ran out" } },
  },
  "termination-envelope": {
    make: (m, name) => m.task(name, m.sh(`echo '${JSON.stringify(said)}' >/dev/termination-log; exit 1`)),
    ends: "now",
    error: { name: "ContainerFailed", cause: said },
  },
  "failed-init": {
    make: (m, name) => m.task(name, { spec: { initContainers: [m.container("migrate", m.sh(traceback))] } }),
    ends: "now",
    error: { name: "ContainerFailed", message: /^init container "migrate"/, cause: { name: "KeyError" } },
  },
  "crash-loop": {
    make: (m, name) => m.deployment(name, m.sh(traceback)),
    ends: "now",
    error: { name: "CrashLoopBackOff", details: { restarts: 2, exitCode: 1 }, cause: { name: "KeyError" } },
  },
  "exits-cleanly": {
    make: (m, name) => m.pod(name, m.sh("true")),
    options: { maxRestarts: 0, settleMs: 60_000 },
    ends: "now",
    error: { name: "CrashLoopBackOff", message: /code 0, but is meant to keep running/ },
  },
  "failed-hook": {
    make: (m, name) => m.pod(name, { lifecycle: { postStart: { exec: m.sh("exit 3") } } }),
    options: { maxRestarts: 1 },
    ends: "now",
    error: { name: "CrashLoopBackOff", cause: { name: "FailedPostStartHook" } },
  },
  "too-big": {
    make: (m, name) => m.deployment(name, { resources: { requests: { cpu: "4000" } } }, { replicas: 3 }),
    ends: "grace",
    error: {
      name: "FailedScheduling",
      message: /^0\/\d+ nodes are available: .*Insufficient cpu[^:]*$/,
      retryable: true,
    },
  },
  "missing-class": {
    make: (m, name) => m.deployment(name, m.claiming("nonesuch")),
    ends: "grace",
    error: {
      name: "FailedScheduling",
      message: /^volume claim "missing-class-\S+-data" is not bound$/,
      fault: "user",
      cause: { name: "StorageClassNotFound", message: 'storage class "nonesuch" does not exist' },
    },
  },
  "no-class": {
    make: (m, name) => m.task(name, m.claiming("")),
    ends: "grace",
    error: {
      name: "FailedScheduling",
      message: 'volume claim "no-class-data" is not bound',
      cause: {
        name: "FailedBinding",
        message: "no persistent volumes available for this claim and no storage class is set",
      },
    },
  },
  "claim-over-quota": {
    make: (m, name) => m.task(name, m.claiming("")),
    namespace: { quota: { persistentvolumeclaims: "0" } },
    ends: "grace",
    error: {
      name: "FailedScheduling",
      message: 'volume claim "claim-over-quota-data" was not created',
      fault: "user",
      cause: {
        name: "FailedCreate",
        code: "QUOTA_EXCEEDED",
        message: /^persistentvolumeclaims .*exceeded quota/,
      },
    },
  },
  "over-quota": {
    make: (m, name) => m.deployment(name),
    namespace: noPods,
    ends: "grace",
    error: { name: "FailedCreate", message: /exceeded quota/, retryable: true },
  },
  "job-over-quota": {
    make: (m, name) => m.job(name),
    namespace: noPods,
    ends: "grace",
    error: { name: "FailedCreate", message: /exceeded quota/ },
  },
  ...Object.fromEntries(
    ["deployment", "statefulSet", "daemonSet", "job"].map((kind) => [
      `policy-${kind.toLowerCase()}`,
      {
        make: (m, name) => m[kind](name),
        namespace: restricted,
        ends: "now",
        error: {
          name: "FailedCreate",
          message: /^pods "\S+" is forbidden: violates PodSecurity/,
          retryable: false,
        },
      },
    ]),
  ),
  "missing-secret": {
    make: (m, name) => m.deployment(name, { envFrom: [{ secretRef: { name: "nonesuch" } }] }),
    ends: "grace",
    error: { name: "CreateContainerConfigError", message: 'secret "nonesuch" not found' },
  },
  "missing-volume": {
    make: (m, name) =>
      m.task(name, {
        volumeMounts: [{ name: "settings", mountPath: "/settings" }],
        spec: { volumes: [{ name: "settings", configMap: { name: "nonesuch" } }] },
      }),
    ends: "grace",
    error: { name: "FailedMount", message: /configmap "nonesuch" not found/, fault: "user" },
  },
  "no-sandbox": {
    make: (m, name) =>
      m.task(name, {
        spec: { securityContext: { sysctls: [{ name: "net.ipv4.ip_local_port_range", value: "bad" }] } },
      }),
    ends: "grace",
    error: { name: "FailedCreatePodSandBox", message: /ip_local_port_range/ },
  },
  "never-ready": {
    make: (m, name) => m.deployment(name, { readinessProbe: { httpGet: { port: 81 }, periodSeconds: 1 } }),
    ends: "deadline",
    error: {
      name: "ProbeFailed",
      message: /^Readiness probe failed: .*POD_IP:81: connect: connection refused/,
    },
  },
  "never-live": {
    make: (m, name) =>
      m.pod(name, {
        readinessProbe: { exec: m.sh("false") },
        livenessProbe: {
          exec: m.sh("echo pool is stuck; false"),
          periodSeconds: 1,
          timeoutSeconds: 20,
          failureThreshold: 1,
        },
      }),
    options: { maxRestarts: 1 },
    ends: "now",
    error: { name: "ProbeFailed", message: "Liveness probe failed: pool is stuck" },
  },
  "fills-disk": {
    make: (m, name) =>
      m.task(name, {
        ...m.sh("head -c 9000000 /dev/zero >/tmp/big; sleep 3600"),
        resources: { limits: { "ephemeral-storage": "1Mi" } },
      }),
    ends: "now",
    error: { name: "Evicted", message: /ephemeral.* 1Mi/, fault: "user", retryable: false },
  },
  "pod-deadline": {
    make: (m, name) => m.task(name, { ...m.sh(untilStopped), spec: { activeDeadlineSeconds: 8 } }),
    ends: "now",
    error: { name: "DeadlineExceeded", message: /deadline of 8 s/ },
  },
  "no-progress": {
    make: (m, name) =>
      m.deployment(
        name,
        { spec: { schedulingGates: [{ name: "example.com/hold" }] } },
        { progressDeadlineSeconds: 2 },
      ),
    ends: "now",
    error: { name: "ProgressDeadlineExceeded", message: /no progress for 2 s: 0 of 1 new pod is ready/ },
  },
  "job-gives-up": {
    make: (m, name) => m.job(name, m.sh(traceback), { backoffLimit: 1 }),
    ends: "now",
    error: {
      name: "ContainerFailed",
      details: { count: 2, reason: "BackoffLimitExceeded" },
      cause: { name: "KeyError" },
    },
  },
  "job-out-of-memory": {
    make: (m, name) => m.job(name, hungry(m), { backoffLimit: 0 }),
    ends: "now",
    error: { name: "OOMKilled", details: { reason: "BackoffLimitExceeded" } },
  },
  "job-missing-image": {
    make: (m, name) => m.job(name, { image: m.missing }),
    ends: "now",
    error: { name: "ErrImagePull", retryable: false },
  },
  "job-sidecar-crash": {
    make: (m, name) => {
      const sidecar = {
        ...m.sh(traceback),
        restartPolicy: "Always",
        startupProbe: { tcpSocket: { port: 81 } },
      };
      return m.job(name, { spec: { initContainers: [m.container("proxy", sidecar)] } });
    },
    ends: "now",
    error: { name: "CrashLoopBackOff", message: /^init container "proxy"/ },
  },
  "sidecar-never-starts": {
    make: (m, name) => {
      const startupProbe = { tcpSocket: { port: 81 }, periodSeconds: 1, failureThreshold: 999 };
      return m.task(name, { spec: { initContainers: [m.sidecar({ startupProbe })] } });
    },
    ends: "deadline",
    error: { name: "ProbeFailed", message: /^Startup probe failed/, details: { container: "proxy" } },
  },
  "job-deadline": {
    make: (m, name) => m.job(name, {}, { activeDeadlineSeconds: 2 }),
    ends: "now",
    error: { name: "DeadlineExceeded", message: /the job was active/ },
  },
  "good-task": { make: (m, name) => m.task(name, m.sh("true")), error: null },
  "good-task-with-sidecars": {
    make: (m, name) =>
      m.task(name, {
        spec: {
          containers: [
            m.container("istio-proxy"),
            m.container("app", m.sh("sleep 2")),
            m.container("logger", m.sh("exit 9")),
          ],
        },
      }),
    error: null,
  },
  "good-job": {
    make: (m, name) => m.job(name, m.sh("true"), { completions: 2, parallelism: 2 }),
    error: null,
  },
  "good-task-with-native-sidecar": {
    make: (m, name) =>
      m.task(name, { ...m.sh("true"), spec: { initContainers: [m.sidecar(m.sh(untilStopped))] } }),
    error: null,
  },
  "good-pod": { make: (m, name) => m.pod(name), error: null },
  "good-deployment": { make: (m, name) => m.deployment(name, {}, { replicas: 2 }), error: null },
  "good-empty-deployment": {
    make: (m, name) => m.deployment(name, { image: m.missing }, { replicas: 0 }),
    error: null,
  },
  "good-statefulset": { make: (m, name) => m.statefulSet(name, {}, { replicas: 2 }), error: null },
  "good-daemonset": { make: (m, name) => m.daemonSet(name), error: null },
};

const restartOn = (operator, ...values) => ({
  restartPolicy: "Never",
  restartPolicyRules: [{ action: "Restart", exitCodes: { operator, values } }],
});

/** These need the feature gate ContainerRestartRules, which the lab has. */
export const ruleSituations = {
  "good-ruled-task": {
    make: (m, name) => m.task(name, { ...m.twoRuns("exit 42", "sleep 2"), ...restartOn("In", 42) }),
    error: null,
  },
  "unruled-exit": {
    make: (m, name) => m.task(name, { ...m.twoRuns("exit 0", "sleep 2; exit 3"), ...restartOn("NotIn", 3) }),
    ends: "now",
    error: { name: "ContainerFailed", details: { exitCode: 3 } },
  },
  "good-task-by-own-policy": {
    make: (m, name) => m.pod(name, { ...m.sh("true"), restartPolicy: "Never" }),
    error: null,
  },
  "ended-for-good": {
    make: (m, name) =>
      m.deployment(name, {
        spec: {
          containers: [m.container("app"), m.container("once", { ...m.sh("true"), restartPolicy: "Never" })],
        },
      }),
    ends: "now",
    error: { name: "ContainerFailed", message: /"once" exited with code 0 and is not restarted/ },
  },
};

const pulledFrom = (port, image) => (m, name) => m.task(name, { image: `localhost:${port}/${image}:1` });

/** These need the lab, and test/support/registry.mjs running in it. */
export const registrySituations = {
  "pull-denied": {
    make: pulledFrom(5001, "401"),
    ends: "now",
    error: { name: "ErrImagePull", retryable: false, cause: { name: "ImagePullDenied" } },
  },
  "pull-forbidden": {
    make: pulledFrom(5001, "403"),
    ends: "now",
    error: {
      name: "ErrImagePull",
      message: /403 Forbidden/,
      retryable: false,
      cause: { name: "ImagePullDenied" },
    },
  },
  "pull-rate-limited": {
    make: pulledFrom(5001, "429"),
    ends: "grace",
    error: { name: "ErrImagePull", message: /429/, retryable: true, cause: { name: "RegistryRateLimited" } },
  },
  "pull-unavailable": {
    make: pulledFrom(5001, "503"),
    ends: "grace",
    error: { name: "ErrImagePull", message: /503/, retryable: true, cause: { name: "RegistryUnavailable" } },
  },
  "pull-unknown": {
    make: pulledFrom(5001, "418"),
    ends: "grace",
    error: { name: "ErrImagePull", message: /418/, retryable: true },
  },
  "pull-refused": {
    make: pulledFrom(5002, "web"),
    ends: "grace",
    error: { name: "ErrImagePull", retryable: true, cause: { name: "RegistryUnreachable" } },
  },
};
