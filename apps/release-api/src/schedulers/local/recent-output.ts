const KEPT_LINES = 2000;
const LINE_LENGTH = 4096;

/** The last lines that an app's processes printed. */
export class RecentOutput {
  private lines: string[] = [];

  add(source: string, line: string): void {
    this.lines.push(`${new Date().toISOString()} ${source}: ${line.slice(0, LINE_LENGTH)}`);
    if (this.lines.length > 2 * KEPT_LINES) this.lines = this.lines.slice(-KEPT_LINES);
  }

  /** Takes a process's output in chunks. `end` adds a last line that has no line break. */
  open(source: string): { write(text: string): void; end(): void } {
    let partial = "";
    return {
      write: (text) => {
        const lines = (partial + text).split(/\r?\n/);
        partial = (lines.pop() ?? "").slice(0, LINE_LENGTH);
        for (const line of lines.slice(-KEPT_LINES)) this.add(source, line);
      },
      end: () => {
        if (partial !== "") this.add(source, partial);
      },
    };
  }

  last(count: number): string[] {
    return this.lines.slice(-Math.min(count, KEPT_LINES));
  }
}
