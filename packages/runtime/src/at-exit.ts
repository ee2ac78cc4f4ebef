// One listener for them all, as Node.js warns of a leak at the eleventh.
const tasks = new Set<() => void>();

export function atExit(task: () => void): void {
  if (tasks.size === 0) process.on("exit", runTasks);
  tasks.add(task);
}

export function cancelAtExit(task: () => void): void {
  tasks.delete(task);
  if (tasks.size === 0) process.off("exit", runTasks);
}

function runTasks(): void {
  for (const task of tasks) task();
}
