import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { type Context, createContext, Script } from "node:vm";
import { toEnvelope } from "@failform/error-envelope";

export class OverBudget extends Error {}

const CALLS_BETWEEN_READINGS = 256;
// Of the budget, for each try. Work that was kept from the processor starts again, with more time.
const ALLOWANCES = [1, 2, 4];
// What the event loop of a script's timer takes, with some to spare.
const TIMER_DESCRIPTORS = 8;

let deadline = Infinity;
let calls = 0;
let sandbox: { context: Context; script: Script } | undefined;

/** The result of `work`, which is stopped at a `checkBudget` once it has had that much of the processor. */
export function withinBudget<Result>(budgetMs: number, work: () => Result): Result {
  deadline = processorMs() + budgetMs;
  try {
    return work();
  } finally {
    deadline = Infinity;
  }
}

/** Throws `OverBudget` if the time is up. */
export function checkBudget(): void {
  if (++calls % CALLS_BETWEEN_READINGS === 0 && processorMs() > deadline) throw new OverBudget();
}

/**
 * The same for work that tries users' patterns, which must be safe to stop anywhere and to start again. Only a
 * script's timeout can stop a regular expression. It is for those alone, as Node.js ends the process if it
 * finds no thread or descriptor for that timer.
 */
export function withinHardBudget<Result>(budgetMs: number, work: () => Result): Result {
  if (!hasSpareDescriptors()) return withinBudget(budgetMs, work);
  sandbox ??= { context: createContext(), script: new Script("work()") };
  const { context, script } = sandbox;
  const start = processorMs();
  for (const allowance of ALLOWANCES) {
    try {
      context.work = work;
      return script.runInContext(context, { timeout: Math.min(Math.ceil(budgetMs * allowance), 2 ** 31) });
    } catch (error) {
      if (toEnvelope(error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    } finally {
      context.work = undefined;
    }
    if (processorMs() - start >= budgetMs / 2) break;
  }
  throw new OverBudget();
}

function processorMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function hasSpareDescriptors(): boolean {
  const held: number[] = [];
  try {
    while (held.length < TIMER_DESCRIPTORS) held.push(openSync(devNull, "r"));
    return true;
  } catch {
    return false;
  } finally {
    for (const descriptor of held) closeSync(descriptor);
  }
}
