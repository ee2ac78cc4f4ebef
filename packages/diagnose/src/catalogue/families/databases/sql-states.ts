import { pattern } from "../../../patterns.js";
import { rule } from "../../built-in-rule.js";

/** As PDO and pgx, the mysql client, and Npgsql show it. */
function sqlState(state: RegExp): RegExp[] {
  return [
    pattern`SQLSTATE[ [=:]{1,2}${state}`,
    pattern`ERROR \d{4} \(${state}\)`,
    pattern`PostgresException(?: \(0x\w{8}\))?: ${state}`,
  ];
}

/** The classes of SQLSTATE, for a message that no other rule knows, such as one in another language. */
export const sqlStates = [
  rule("TransactionConflict", {
    match: sqlState(/40001/),
    hint: "The server rolled the transaction back for another's sake. Run the whole of it again.",
  }),
  rule("LockNotAvailable", {
    match: sqlState(/55P03/),
    hint: "Another session holds the lock. Let it end, and try again.",
  }),
  rule("PrivilegeMissing", {
    match: sqlState(/42501/),
    hint: "GRANT the role what it needs, or run this as the object's owner.",
  }),
  rule("ConstraintViolated", {
    match: sqlState(/23[\dP]{3}/),
    hint: "The database refused a row. See which constraint the message names.",
  }),
  rule("ValueRejected", {
    match: sqlState(/22[\dP]\d[\dA-Z]/),
    hint: "The server cannot take or compute one of the statement's values. Correct the data.",
  }),
];
