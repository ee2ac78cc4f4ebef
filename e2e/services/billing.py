# A web service with Sentry's SDK, set up by SENTRY_DSN and DATABASE_URL alone.
import os
from contextlib import closing

import psycopg2
import sentry_sdk
from flask import Flask

sentry_sdk.init()
app = Flask(__name__)


@app.get("/invoices")
def invoices():
    with closing(psycopg2.connect(os.environ["DATABASE_URL"])) as database:
        database.cursor().execute("select 1")
    return "ok"


app.run(port=int(os.environ["PORT"]))
