/** A line as Floe's logger writes it, in local time: `I, [2030-01-31T09:00:00.000000 #42]  INFO -- : text`. */
export function floeLine(level: string, text: string): string {
  const severity = level === "UNKNOWN" ? "ANY" : level;
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  const time = local.toISOString().replace("Z", "000");
  return `${severity[0]}, [${time} #${process.pid}] ${severity.padStart(5)} -- : ${text}`;
}
