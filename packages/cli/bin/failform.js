#!/usr/bin/env /bin/sh
":" //; FAILFORM_INHERITED=$(exec 2>/dev/null; PATH=/usr/bin:/bin:$PATH; bin=$(readlink -f "$0") && self=${bin%/*}/../dist/cli/inherited.sh && . "$self") exec node "$0" "$@"

// The shell runs the line above, and Node.js the one below.
import "../dist/cli/cli.js";
