import { serve } from "@failform/test-support/executables";

/** An inbox, the flags that report to it, and a way to list its reports or causes. */
export async function startInbox(flags = []) {
  const { url } = await serve("failform", ["inbox", "--port", "0", ...flags]);
  const list = async (what) => (await (await fetch(`${url}/v1/${what}`)).json()).results;
  return { url, flags: ["--report", `${url}/v1/reports`, "--report-timeout", "60"], list };
}
