#!/bin/sh
# failform run --phase provision -- examples/other-languages/flash.sh
if [ ! -b /dev/example-disk ]; then
  # In place, never by rename: the path may be a pod's termination log.
  cat >"${FAILFORM_ERROR_FILE:-/dev/stderr}" <<'JSON'
{"name": "DiskMissing", "message": "no disk at /dev/example-disk", "phase": "flash", "cause": null,
 "fault": "infrastructure", "hint": "reseat the drive"}
JSON
  exit 3
fi
