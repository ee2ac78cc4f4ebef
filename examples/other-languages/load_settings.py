#!/usr/bin/env python3
"""failform run -- examples/other-languages/load_settings.py"""

import json
import os
import sys


def envelope(error: BaseException, phase: "str | None" = None, levels: int = 4) -> dict:
    """Short enough for the 4,096 bytes allowed: a few levels, ending with the root cause."""
    cause = error.__cause__
    while levels == 2 and cause and cause.__cause__:
        cause = cause.__cause__
    return {
        "name": type(error).__name__,
        "message": str(error)[:200] or type(error).__name__,
        "phase": phase,
        "cause": envelope(cause, levels=levels - 1) if cause else None,
    }


def load_settings(path: str) -> dict:
    try:
        with open(path, encoding="utf-8") as file:
            return json.load(file)
    except (OSError, ValueError) as error:
        raise RuntimeError("cannot load the settings") from error


try:
    print(load_settings("/etc/example/settings.json"))
except RuntimeError as failure:
    with open(os.environ.get("FAILFORM_ERROR_FILE", "/dev/stderr"), "w", encoding="utf-8") as out:
        json.dump(envelope(failure, "configure"), out, ensure_ascii=False)
    sys.exit(1)
