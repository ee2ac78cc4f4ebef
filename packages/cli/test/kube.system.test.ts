import { startCluster } from "@failform/test-support/cluster";
import { run } from "@failform/test-support/executables";
import { afterAll, expect, test } from "vitest";

const lab = await startCluster();
afterAll(() => lab.stop());

const kube = (...args) => run("failform", ["kube", ...args, "--kubeconfig", lab.kubeconfig]);

test("stands in for kubectl rollout status through a bad deploy and its rollback", async () => {
  const image = await lab.push("web:1", ["sleep", "3600"]);
  await lab.kubectl(["create", "deployment", "web", "--image", image, "--replicas", "2"]);
  expect(await kube("wait", "deploy/web")).toMatchObject({
    exitCode: 0,
    stdout: "deployment/web is rolled out",
  });

  await lab.kubectl(["set", "image", "deploy/web", "web=localhost:5000/wbe:2"]);
  const cause = 'root cause: ImageNotFound: image "localhost:5000/wbe:2" was not found in the registry';
  expect(await kube("wait", "deploy/web")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(cause),
  });
  expect(await kube("why", "-A")).toMatchObject({ exitCode: 1, stdout: expect.stringContaining(cause) });

  await lab.kubectl(["rollout", "undo", "deploy/web"]);
  expect((await kube("wait", "deploy/web")).exitCode).toBe(0);
  expect(await kube("why")).toMatchObject({
    exitCode: 0,
    stdout: 'found nothing wrong with namespace "default"',
  });
});
