import { type Context, createContext, Script } from "node:vm";
import { toEnvelope } from "@failform/error-envelope";

export class OverBudget extends Error {}

// Of the budget, for each try. Work that was kept from the processor starts again, with more time.
const ALLOWANCES = [1, 2, 4];

let sandbox: { context: Context; script: Script } | undefined;

/**
 * The result of `work`, which must be safe to stop anywhere and to start again. Only a script's timeout can stop
 * synchronous code, even inside a regular expression.
 */
export function withinBudget<Result>(budgetMs: number, work: () => Result): Result {
  sandbox ??= { context: createContext(), script: new Script("work()") };
  const { context, script } = sandbox;
  const start = process.cpuUsage();
  for (const allowance of ALLOWANCES) {
    try {
      context.work = work;
      return script.runInContext(context, { timeout: Math.min(Math.ceil(budgetMs * allowance), 2 ** 31) });
    } catch (error) {
      if (toEnvelope(error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    } finally {
      context.work = undefined;
    }
    const { user, system } = process.cpuUsage(start);
    if ((user + system) / 1000 >= budgetMs / 2) break;
  }
  throw new OverBudget();
}
