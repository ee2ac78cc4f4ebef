// From the moment that a watch of our own sees why a deploy cannot work, to the release API's answer.
import { connect } from "@failform/kubernetes";
import { startCluster } from "@failform/test-support/cluster";
import { figure } from "./measure.mjs";
import { startShop } from "./release-server.mjs";

const image = "localhost:5000/busybox:latest";
const DOOMED = {
  "a missing image": {
    build: { image: "localhost:5000/shop:9", procfile: { web: "true" } },
    shows: ({ state }) => /ErrImagePull|ImagePullBackOff/.test(state.waiting?.reason),
    says: "was not found",
  },
  "a crash loop": {
    build: { image, procfile: { web: "echo 'Error: no such table'; exit 1" } },
    shows: ({ state, restartCount }) => restartCount > 0 && !state.running,
    says: "no such table",
  },
  "too little memory": {
    build: { image, procfile: { web: "exec tail /dev/zero" } },
    shows: ({ state, lastState }) => (state.terminated ?? lastState.terminated)?.reason === "OOMKilled",
    says: "OOMKilled",
  },
};

const lab = await startCluster();
const watching = new AbortController();
const shop = await startShop(["--database", "sqlite::memory:", "--scheduler", "kubernetes"], lab.env);
try {
  // With PORT it reads no registry: out here, localhost:5000 is not the lab's.
  await shop.call("apps/shop/config", { values: { PORT: 5000 }, memory: { web: "32M" } });
  const good = await shop.call("apps/shop/builds", { image, procfile: { web: "httpd -f -p $PORT" } });
  if (good.status !== 201) throw new Error(`the good deploy failed: ${good.body.detail}`);

  let onPod = () => {};
  const cluster = await connect({ kubeconfig: lab.kubeconfig });
  const pods = { apiVersion: "v1", kind: "Pod", namespace: "shop" };
  await new Promise((onSync) =>
    cluster.watch(pods, { signal: watching.signal, onSync, onChange: (pod) => onPod(pod) }),
  );

  for (const [name, { build, shows, says }] of Object.entries(DOOMED)) {
    const delays = [];
    for (let round = 0; round < 3; round++) {
      const shownAt = new Map();
      onPod = ({ metadata: { labels }, status }) => {
        if (!shownAt.has(labels.version) && status.containerStatuses?.some(shows))
          shownAt.set(labels.version, performance.now());
      };
      const { body } = await shop.call("apps/shop/builds", build);
      if (!body.detail?.includes(says)) throw new Error(`${name} was answered with ${JSON.stringify(body)}`);
      delays.push((performance.now() - shownAt.get(`v${body.version}`)) / 1000);
    }
    figure(`release API: the answer to ${name}, after the cluster shows it`, Math.max(...delays), {
      atMost: 2,
      unit: " s",
      note: "the slowest of 3",
    });
  }
} finally {
  watching.abort();
  await shop.stop();
  await lab.stop();
}
