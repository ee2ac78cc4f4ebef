// The words that operators use in reasons, phases and messages, in lower case.

export function wordList(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

/** Something went wrong. */
export const FAULT = wordList(`
  fail fails failed failing failure failures err error errors errored erroneous exception fatal panic fault faulted
  faulty invalid malformed misconfigured misconfiguration incorrect illegal bad broken corrupt corrupted incompatible
  denied forbidden unauthorized unauthenticated rejected rejection refused declined revoked expired
  degraded unhealthy critical crash crashed crashing crashloop crashloopbackoff backoff oom killed evicted lost dead
  stalled stuck terminal unrecoverable irrecoverable unsuccessful unschedulable unresolvable unprocessable
  aborted abort canceled cancelled exceeded exhausted timeout timedout conflict conflicted conflicting duplicate
  noncompliant violation violations inconclusive impaired abnormal
`);

/** Something is amiss, as it may also be during a healthy start. */
export const DOUBT = wordList(`
  missing absent notfound unable cannot couldnot couldn unsupported unreachable inaccessible insufficient unresolved
  mismatch disconnected offline down red warn warning blocked terminated inadmissible orphan orphaned
`);

/** To be "not ready" is to be on the way. To be "not valid" is not. */
export const REFUSABLE = wordList("valid accepted admitted allowed permitted supported authorized exist");

/** In a sentence, these say that whatever is amiss is expected to pass. */
export const PATIENCE = wordList("waiting awaiting pending yet still being inprogress");

/** Work is under way. */
export const WORK = wordList(`
  pending waiting wait waits awaiting await queued enqueued scheduled submitted requested new init initial
  progress progressing inprogress processing reconciling ongoing underway started yet still soon
  creating initializing initialising provisioning starting launching booting bootstrapping installing deploying
  preparing configuring setting building pulling scheduling allocating binding attaching connecting registering
  updating upgrading applying syncing synchronizing rolling scaling resizing expanding migrating modifying
  restarting rebooting restoring recovering resuming rebalancing promoting finalizing finalising retrying
  issuing renewing validating verifying checking importing cloning uploading downloading executing activating
  deleting terminating stopping draining removing uninstalling pausing suspending transitioning rollout
`);

/** It is not there yet, and nothing says that anything is wrong. */
export const LACK = wordList(`
  notready unready unavailable unknown uninitialized unbound unsynced outofsync outdated incomplete partial partially
  yellow
`);

/** It was told to rest. */
export const REST = wordList("paused suspended stopped halted hibernated hibernating disabled inactive idle");

/** All is well. */
export const SUCCESS = wordList(`
  ready available healthy ok green active running online up operational stable normal current uptodate
  success successful successfully succeeded complete completed done finished passed
  created provisioned initialized installed deployed applied configured reconciled synced synchronized updated
  accepted admitted approved valid validated bound established connected programmed resolved issued promoted
  compliant registered released reported latest
`);

/** A failure that its controller does not try to mend. */
export const FINAL = wordList("stalled terminal unrecoverable irrecoverable permanent permanently");

/** The "t" is what is left of "isn't". */
export const NEGATION = wordList("no not non never without zero 0 t");

/** Words that end in "ing" and tell of no work in hand. */
export const NOT_WORK = wordList(`
  nothing something anything string during existing matching following using being working serving listening
  monitoring logging networking mapping routing ping ring warning streaming
`);

/** The last word of a kind that runs to an end, for which "Running" is not yet success. */
export const TASK_KINDS = wordList(`
  job run workflow build backup restore migration experiment analysis test execution import export request
`);
