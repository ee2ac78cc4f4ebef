import { type Context, createContext, Script } from "node:vm";

const LIMIT_SECONDS = 5;
// Ways to divide a text among a pattern's repeats, which the engine can all try in a moment.
const FEW_WAYS = 1e7;

let guard: { script: Script; context: Context } | undefined;

/** A workflow's regular expression. One that backtracks could run for years, deaf to timers and signals. */
export class Pattern extends RegExp {
  private readonly repeats = /\)[*+{]/.test(this.source) ? Infinity : this.source.split(/[*+{]/).length - 1;

  override exec(text: string): RegExpExecArray | null {
    if (text.length ** this.repeats < FEW_WAYS) return super.exec(text);
    // Only a script's timeout can stop a match. It costs a thread, so plain cases go without.
    guard ??= { script: new Script("match()"), context: createContext() };
    guard.context.match = () => super.exec(text);
    try {
      return guard.script.runInContext(guard.context, { timeout: LIMIT_SECONDS * 1000 });
    } catch (error) {
      if (Object(error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      throw new RangeError(`the pattern /${this.source}/ was still backtracking after ${LIMIT_SECONDS} s`);
    } finally {
      guard.context.match = undefined;
    }
  }
}
