import { rule } from "../built-in-rule.js";

/** YAML and JSON that cannot be parsed. Any tool may say so, and a tool's own rule knows better. */
export const syntax = [
  rule("YamlInvalid", {
    match: {
      go: /(?<!\.)yaml: line \d+: |error converting YAML to JSON|mapping key \\?"[^"]+" already defined at line/,
      libyaml: /mapping values are not allowed (?:here|in this context)|could not find expected ':'/,
      structure: /did not find expected (?:key|node content|'-' indicator)|expected <block end>, but found/,
      tab: /found character (?:\S+ )?that cannot start any token|found a tab character that violates/,
      node: /bad indentation of a (?:mapping|sequence) entry/,
      ansible: /Syntax Error while loading YAML|YAML parsing failed: /,
    },
    hint: "Look at that line and the one before it for wrong indentation, a tab, or a value with `: ` or `{` in it that needs quotes.",
  }),
  // A server that is failing sends these too, so they are not called anyone's mistake.
  rule("NotJson", {
    match: [
      /Unexpected token '?<'?(?:, .{0,40} is not valid| in) JSON|invalid character '<' looking for beginning of value/,
      /Expecting value: line 1 column 1 \(char 0\)/,
    ],
    isOftenIncidental: true,
    hint: "The text is not JSON at all: often it is empty, or an HTML page of an error or a login. Print it, and the HTTP status if it has one.",
  }),
  rule("JsonInvalid", {
    match: {
      node: /Expected (?:double-quoted property name|property name or '\}'|',' or '[\]}]' after [a-z ]+) in JSON/,
      python: /Expecting (?:property name enclosed in double quotes|'[,:]' delimiter)/,
      go: /invalid character '.{1,2}' (?:looking for beginning of object key|after object key|after array element)/,
      npm: /Invalid package\.json|Failed to parse JSON data/,
    },
    isOftenIncidental: true,
    hint: "Look at that position for a comma too many or too few, a comment, or quotes that a shell took away.",
  }),
];
