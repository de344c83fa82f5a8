package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const throughputConnections = 32

// measureThroughput posts body as fast as the server responds, and returns the responses per second. It writes prepared
// bytes because http.Client would use more CPU than the server does, which would push every ratio toward 1.
func measureThroughput(ctx context.Context, url, key, body string, length time.Duration) (float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-API-Key", key)
	var wire bytes.Buffer
	if err := request.Write(&wire); err != nil {
		return 0, err
	}

	var completed atomic.Int64
	var connections errgroup.Group
	start := time.Now()
	for range throughputConnections {
		connections.Go(func() error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", request.Host)
			if err != nil {
				return err
			}
			defer conn.Close()

			responses := bufio.NewReader(conn)
			for time.Since(start) < length {
				if err := roundTrip(conn, wire.Bytes(), responses); err != nil {
					return err
				}
				completed.Add(1)
			}
			return nil
		})
	}
	err = connections.Wait()
	return float64(completed.Load()) / time.Since(start).Seconds(), err
}

func roundTrip(conn io.Writer, request []byte, responses *bufio.Reader) error {
	if _, err := conn.Write(request); err != nil {
		return err
	}
	response, err := http.ReadResponse(responses, nil)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return response.Body.Close() // Close drains the body.
}
