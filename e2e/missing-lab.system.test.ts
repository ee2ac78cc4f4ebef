import { startCluster } from "@failform/test-support/cluster";
import { startHost } from "@failform/test-support/host";
import { afterEach, expect, test, vi } from "vitest";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["cluster", startCluster, "CLUSTER_TOOLS"],
  ["OSTree host", startHost, "HOST_IMAGE"],
])("a %s that is not installed fails the run, and says what to do", async (_, start, variable) => {
  vi.stubEnv(variable, "/nowhere");
  vi.stubEnv("PATH", "/usr/sbin:/usr/bin");
  await expect(start()).rejects.toThrow("npm run setup:system");
});
