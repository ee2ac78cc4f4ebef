import { anyOf } from "../../patterns.js";

/** How a run says that all of it went well. */
export const GOOD_END = anyOf({
  builds:
    /\bBUILD SUCCESS|^Finished: SUCCESS|^Job succeeded|build exited with 0|^build (?:finished|succeeded)/i,
  installs:
    /^Successfully (?:built|installed|tagged)|^added \d+ packages?|^found 0 vulnerabilities|^Complete!$/i,
  deploys:
    /^STATUS: deployed|Happy Helming|^(?:Apply|Destroy) complete!|successfully (?:rolled out|initialized)|initialized successfully/i,
  servers: /ready (?:to accept|for) connections|test is successful/i,
});

/** The totals of a test run in which nothing failed. */
export const ALL_PASSED = anyOf({
  junit: /Tests run: [1-9]\d*, Failures: 0, Errors: 0(?:, Skipped: \d+)?\s*$/,
  counted: /\b[1-9]\d* (?:examples|tests|runs|specs),(?: \d+ assertions,)? 0 failures(?!, [1-9]\d* errors)/,
  words:
    /All (?:\d+ )?tests (?:passed|successful)|^OK \(\d+ tests|test result: ok\. [1-9]|= [1-9]\d* passed in /,
  jest: /^Tests: +(?:\d+ skipped, )?[1-9]\d* passed, \d+ total/,
});

/** The last line of work that says nothing more when it goes well. It counts if no failure was announced. */
export const QUIET_END = anyOf({
  go: /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))/,
  apt: /^(?:Processing triggers for|Setting up) \S+ \(/,
  buildKit: /^#\d+ (?:DONE [\d.]+s|naming to )/,
  systemd: /Reached target .*(?:Multi-User|Graphical)|Startup finished in/,
});

/** A connection was made, which ends whatever kept the last from being made. */
export const CONNECTED =
  /(?<!not |n't |be |dis)\bconnected(?: to |\.?$)|\bconnection (?:established|restored|succeeded)/i;

/** What a program logs on its way down. */
export const STOPPING = /\b(?:stop|shut|clos|exit|terminat|clean|destroy|abort|roll)\w*/i;
