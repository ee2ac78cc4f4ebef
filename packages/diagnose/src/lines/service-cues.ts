const CUES = {
  sql: ["deadlock", "or world access"],
  redis: [
    "max number of",
    "loading the dataset",
    "is busy running",
    "masterdown",
    "misconf ",
    "called without any",
  ],
  mongodb: ["at shutdown", "too stale", "are too open"],
  kafka: ["record(s) for", "which is larger than", "brokers are down"],
  clouds: [
    "is exhausted",
    "aadsts",
    "throttlingexception",
    "being throttled",
    "with another subnet",
    "maximum number of",
    "reduce your request",
  ],
};

/** Words of databases' and clouds' known causes that hold no other cue. */
export const SERVICE_CUES = Object.values(CUES).flat();
