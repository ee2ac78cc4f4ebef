// A service with OpenTelemetry's SDK, set up by OTEL_* and DATABASE_URL alone.
// For each line on stdin it queries PostgreSQL, and prints "ok" or "failed".
package main

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"strconv"

	_ "github.com/lib/pq"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

type service struct {
	db     *sql.DB
	server *url.URL
	tracer trace.Tracer
	logger log.Logger
}

func main() {
	ctx := context.Background()
	traces := sdktrace.NewTracerProvider(sdktrace.WithBatcher(must(otlptracehttp.New(ctx))))
	logs := sdklog.NewLoggerProvider(sdklog.WithProcessor(sdklog.NewBatchProcessor(must(otlploghttp.New(ctx)))))
	s := service{
		db:     must(sql.Open("postgres", os.Getenv("DATABASE_URL"))),
		server: must(url.Parse(os.Getenv("DATABASE_URL"))),
		tracer: traces.Tracer("orders"),
		logger: logs.Logger("orders"),
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		outcome := "ok"
		if s.handle(ctx) != nil {
			outcome = "failed"
		}
		for _, flush := range []func(context.Context) error{traces.ForceFlush, logs.ForceFlush} {
			if err := flush(ctx); err != nil {
				fmt.Fprintln(os.Stderr, err)
			}
		}
		fmt.Println(outcome)
	}
}

func (s service) handle(ctx context.Context) error {
	ctx, span := s.tracer.Start(ctx, "GET /orders", trace.WithSpanKind(trace.SpanKindServer))
	defer span.End()
	err := s.query(ctx)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("list the orders: %w", err)
	fail(span, err)
	var record log.Record
	record.SetSeverity(log.SeverityError)
	record.SetBody(log.StringValue("the request failed"))
	record.AddAttributes(log.String("error", err.Error()))
	s.logger.Emit(ctx, record)
	return err
}

func (s service) query(ctx context.Context) error {
	port, _ := strconv.Atoi(s.server.Port())
	ctx, span := s.tracer.Start(ctx, "select", trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("server.address", s.server.Hostname()), attribute.Int("server.port", port)))
	defer span.End()
	_, err := s.db.ExecContext(ctx, "select 1")
	if err != nil {
		fail(span, err)
	}
	return err
}

func fail(span trace.Span, err error) {
	span.RecordError(err, trace.WithStackTrace(true))
	span.SetStatus(codes.Error, err.Error())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
