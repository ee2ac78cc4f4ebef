"""A service with OpenTelemetry's SDK, set up by OTEL_* and DATABASE_URL alone. It fails in three ways, and ends."""

import logging
import os

import psycopg2
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk._logs import LoggerProvider, LoggingHandler
from opentelemetry.sdk._logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

# Each span and record goes in a request of its own.
traces = TracerProvider()
traces.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
logs = LoggerProvider()
logs.add_log_record_processor(SimpleLogRecordProcessor(OTLPLogExporter()))
tracer = traces.get_tracer("orders")
logger = logging.getLogger("orders")
logger.addHandler(LoggingHandler(logger_provider=logs))


class OrdersUnavailable(Exception):
    pass


def connect():
    psycopg2.connect(os.environ["DATABASE_URL"])


def look_up():
    return {}["price"]


def gather():
    raise ExceptionGroup("two steps failed", [ValueError("no name"), OSError(5, "bad disk")])


def handle(step):
    with tracer.start_as_current_span("request"):
        try:
            with tracer.start_as_current_span(step.__name__):
                step()
        except Exception as error:
            logger.exception("the step failed")
            raise OrdersUnavailable("cannot list the orders") from error


for each in (connect, look_up, gather):
    try:
        handle(each)
    except OrdersUnavailable:
        pass
