/** Words of databases' and clouds' known causes that hold no other cue. */
export const SERVICE_CUES = ["max number of", "loading the dataset"];
