import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const roots = "{packages/*/test,apps/*/test,e2e}";
const system = `${roots}/**/*.system.test.ts`;

export default defineConfig({
  test: {
    // Here and not in the linter, whose rule takes our `fit` for a focused test.
    allowOnly: false,
    projects: [
      {
        test: {
          name: "unit",
          include: [`${roots}/**/*.test.ts`],
          exclude: [system],
          // Most tests wait on child processes, so two cores should not mean one file at a time.
          maxWorkers: Math.max(2, availableParallelism() - 1),
          sequence: { groupOrder: 0 },
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: "system",
          include: [system],
          // Each file starts its own cluster, host or database.
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          testTimeout: 240_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
