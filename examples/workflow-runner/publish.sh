#!/bin/sh
# A task. Its input arrives as variables, and its last line is its result or its error.

if notes=$(cat "$NOTES" 2>&1); then
  echo "{\"published\": true, \"characters\": ${#notes}}"
else
  reason=$(printf %s "$notes" | sed 's/["\\]/\\&/g')
  printf '{"Error": "NotesUnreadable", "Cause": "%s"}\n' "$reason"
  exit 1
fi
