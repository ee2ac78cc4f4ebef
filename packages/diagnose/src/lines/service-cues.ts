/** Words of databases' and clouds' known causes that hold no other cue. */
export const SERVICE_CUES = [
  ...[
    "max number of",
    "loading the dataset",
    "is busy running",
    "masterdown",
    "misconf",
    "crossslot",
    "called without any",
  ],
  ...[
    "deadlock",
    "at shutdown",
    "] is too low",
    "too stale",
    "record(s) for",
    "which is larger than",
    "brokers are down",
  ],
  ...["is exhausted", "aadsts", "throttl", "reduce your request"],
];
