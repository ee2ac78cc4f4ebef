// Fails in three ways, with Sentry's SDK. SENTRY_DSN says where to.
package main

import (
	"fmt"
	"net"
	"os"
	"time"

	"github.com/getsentry/sentry-go"
)

func reserve() error {
	_, err := net.Dial("tcp", "127.0.0.1:"+os.Getenv("CLOSED_PORT"))
	return fmt.Errorf("cannot reserve: %w", err)
}

func cheapest(prices []int) int {
	defer sentry.Recover()
	return prices[0]
}

func main() {
	if err := sentry.Init(sentry.ClientOptions{Release: "stock@3", AttachStacktrace: true}); err != nil {
		panic(err)
	}
	sentry.CurrentHub().Scope().SetUser(sentry.User{Email: os.Getenv("PRIVATE")})
	sentry.CaptureException(reserve())
	sentry.CaptureMessage("the shelf is empty")
	cheapest(nil)
	sentry.Flush(30 * time.Second)
}
