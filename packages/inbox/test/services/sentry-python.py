# Fails in several ways, with Sentry's SDK set to send all that it can. SENTRY_DSN says where to.
import json
import logging
import os
import socket

import sentry_sdk

sentry_sdk.init(release="billing@2.0", environment="staging", server_name="web-2", send_default_pii=True)
sentry_sdk.set_user({"email": os.environ["PRIVATE"]})


def charge():
    card = os.environ["PRIVATE"]
    try:
        socket.create_connection(("127.0.0.1", int(os.environ["CLOSED_PORT"])))
    except OSError as error:
        raise RuntimeError("cannot charge at 127.0.0.1:" + os.environ["CLOSED_PORT"]) from error


def read_plan():
    return json.loads("{oops")


def caused(error, cause):
    error.__cause__ = cause
    return error


try:
    charge()
except RuntimeError:
    logging.exception("invoice %d was not sent", 7)
logging.error("the plan %s is full", "gold")
members = [caused(OSError("first"), KeyError("a")), caused(OSError("second"), KeyError("b"))]
sentry_sdk.capture_exception(ExceptionGroup("no mirror answered", members))
sentry_sdk.flush(30)
read_plan()
