import { asText, type Json } from "../data/json.js";
import type { Task } from "../engine/task.js";
import { ANY, inAnyCase, oneOf } from "../fields/kinds.js";
import { readParameters } from "./parameters.js";

const LEVEL = inAnyCase(oneOf("DEBUG", "INFO", "WARN", "ERROR", "FATAL", "UNKNOWN"));

/** `floe://log` */
export async function logMessage(task: Task): Promise<Json> {
  const { level, message } = readParameters(task, (fields) => ({
    level: fields.optional("Level", LEVEL) ?? "INFO",
    message: fields.required("Message", ANY) ?? null,
  }));
  task.log(level, asText(message));
  return task.stateInput;
}
