import { FailureTable } from "@failform/runtime/failure-table";

export const title = "Commands";
export const about = "From `failform run`, `runCommand` and every app that runs a program.";

const phase = { varies: "the caller's" };

export const failures = new FailureTable({
  CommandNotFound: { phase, meaning: "The program does not exist" },
  CommandNotExecutable: { phase, meaning: "It lacks the permission or its interpreter, or is a folder" },
  CommandNotStarted: { phase, meaning: "Something else kept it from starting, as a missing folder does" },
  CommandFailed: { phase, meaning: "It exited non-zero. The fault is its cause's" },
  CommandKilled: { phase, meaning: "A signal from elsewhere ended it" },
  CommandTimedOut: { phase, meaning: "It ran past its deadline" },
  CommandSilent: { phase, meaning: "It printed nothing for too long" },
  CommandCancelled: { phase, meaning: "The caller cancelled it" },
  CommandOutputFailed: { phase, meaning: "Its output could not be written, or the caller could not take it" },
  Interrupted: { meaning: "The cause of a cancellation by SIGINT, SIGTERM or SIGHUP" },
});
