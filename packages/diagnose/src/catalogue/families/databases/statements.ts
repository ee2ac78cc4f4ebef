import { rule } from "../../built-in-rule.js";

/** Why a database refuses a statement: it does not fit the schema, or its values do not. */
export const statements = [
  rule("DatabaseNotFound", {
    match: /(?<!of )database \\?"[^"]{1,100}" does not exist|Unknown database \\?'[^']{1,100}'/,
    names: /database \\?["']([^"'\\]+)/,
    message: 'database "{name}" was not found on the server',
    hint: "Create the database, or correct its name in the client's settings.",
  }),
  rule("TableNotFound", {
    match:
      /(?<!of )relation \\?"[^"]{1,100}" does not exist|Table \\?'[^']{1,100}' doesn't exist|no such table: \w+/,
    names: /(?:relation|Table) \\?["']([^"'\\]+)|no such table: ([\w.]+)/,
    hint: "Run the migrations, and check which database and schema the client uses.",
  }),
  rule("ConstraintViolated", {
    match: /violates (?:unique|foreign key|check) constraint|Duplicate entry '.{0,200}' for key/,
    names: /(?:constraint|for key) \\?["']([^"'\\]+)/,
    hint: "The database refused a row. See which code writes it, and why its values clash.",
  }),
  rule("ColumnNotFound", {
    match:
      /column \S{1,100}(?: of relation \S{1,100})? does not exist|Unknown column \\?'[^']{1,100}'|no such column: \w+/,
    names: /column:? \\?["']?([\w.]+)/,
    hint: "Run the migrations: the code is newer or older than the database's tables.",
  }),
  rule("ConstraintViolated", {
    match:
      /a foreign key constraint fails|Check constraint '[^']{1,100}' is violated|UNIQUE constraint failed: /,
    names: /(?:CONSTRAINT `|Check constraint '|constraint failed: )([\w.$-]+)/,
    hint: "The database refused a row. See what the constraint demands, and in which order the rows are written or deleted.",
  }),
  rule("ConstraintViolated", {
    match: [
      /violates not-null constraint|NOT NULL constraint failed: |column \S{1,100}(?: of relation \S{1,100})? contains null values/,
      /Column \\?'[^']{1,100}' cannot be null|Field \\?'[^']{1,100}' doesn't have a default value/,
    ],
    names: /(?:[Cc]olumn|Field|constraint failed:) \\?["']?([\w.]+)/,
    hint: "Give {name|the column} a value or a default, or let it be null.",
  }),
  rule("SchemaObjectExists", {
    match: [
      /relation \\?"[^"]{1,100}" already exists(?!, skipping)/,
      /(?<=ERROR: {1,2}|pq: )(?:type|schema|database|role) \S{1,100} already exists/,
      /constraint \\?"[^"]{1,100}" for relation \S{1,100} already exists/,
      /Table \\?'[^']{1,100}' already exists|Duplicate (?:column|key) name \\?'|; database exists/,
    ],
    names: /(?:column|constraint|relation|type|schema|database|role|Table|name) \\?["']([^"'\\]+)/,
    hint: "A migration ran twice or in part, or a dump was restored over existing objects. Compare the schema with the table of migrations.",
  }),
  rule("SchemaObjectNotFound", {
    match: [
      /(?<=ERROR: {1,2}|pq: |^|[Ee]rror: |(?:Object|Name)[:)] )(?:type|schema) \\?"[^"]{1,100}" does not exist/,
      /function [\w."]{1,100}\([^()]{0,300}\) does not exist(?!, skipping)|operator does not exist: /,
    ],
    names: /(?:type|schema|function) \\?"?([\w.]+)|operator does not exist: ([^(:]{1,60}?)(?= at | \(|$)/,
    hint: "Create it, or the extension that has it, and check search_path. A function or an operator may only need its arguments cast.",
  }),
  rule("SchemaObjectInUse", {
    match:
      /cannot drop .{1,200} because other objects depend on it|cannot be dropped because some objects depend on it/,
    names: /cannot drop (.{1,200}) because|(role \S+) cannot be dropped/,
    hint: "The error's DETAIL lists what depends on it. Drop or reassign those first.",
  }),
  rule("ValueRejected", {
    match: {
      postgres:
        /value too long for type character|invalid input (?:syntax for (?:type|integer|uuid)|value for enum)/,
      postgresBytes:
        /invalid byte sequence for encoding \\?"|numeric field overflow|(?<=ERROR: {1,2}|pq: )\w+ out of range$/,
      mysql:
        /(?:Data too long|Data truncated|Out of range value) for column \\?'|Incorrect \w{1,10} value: .{0,200} for column/,
    },
    names: /for column \\?(?:'|`\w+`\.`\w+`\.`)(\w+)/,
    hint: "The value does not fit the column's type, length or character set. Correct the data, or alter the column.",
  }),
  rule("SqlSyntaxInvalid", {
    match: /syntax error at or near \\?"|You have an error in your SQL syntax/,
    hint: "Correct the statement near the words that are quoted. They may be a reserved word, or need another version of the server.",
  }),
];
