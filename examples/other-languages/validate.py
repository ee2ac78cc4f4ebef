#!/usr/bin/env python3
"""Checks JSON Lines on standard input against one of the published schemas, with `jsonschema`.

grep failform.failure.v1 reports.jsonl | examples/other-languages/validate.py schema/report.schema.json
"""

import json
import sys

from jsonschema import Draft202012Validator

with open(sys.argv[1], encoding="utf-8") as file:
    schema = json.load(file)
Draft202012Validator.check_schema(schema)
validator = Draft202012Validator(schema)

valid = invalid = 0
for number, line in enumerate(sys.stdin, start=1):
    problems = list(validator.iter_errors(json.loads(line)))
    for problem in problems:
        print(f"line {number}: {problem.json_path}: {problem.message}", file=sys.stderr)
    valid += not problems
    invalid += bool(problems)
print(f"{valid} valid, {invalid} invalid")
sys.exit(1 if invalid else 0)
