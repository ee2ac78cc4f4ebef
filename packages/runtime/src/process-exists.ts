/** Whether there is such a process. Unlike `kill(pid, 0)`, it counts one that belongs to another user. */
export function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return Object(error).code === "EPERM";
  }
}
