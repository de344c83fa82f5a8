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

const floodConnections = 32

// flood posts body as fast as it is answered, and returns the answers a second.
// It writes prepared bytes, since http.Client would take more of the machine than the server and so flatter every ratio.
func flood(ctx context.Context, url, key, body string, length time.Duration) (float64, error) {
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

	var answered atomic.Int64
	var connections errgroup.Group
	began := time.Now()
	for range floodConnections {
		connections.Go(func() error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", request.Host)
			if err != nil {
				return err
			}
			defer conn.Close()
			for answers := bufio.NewReader(conn); err == nil && time.Since(began) < length; answered.Add(1) {
				err = exchange(conn, wire.Bytes(), answers)
			}
			return err
		})
	}
	err = connections.Wait()
	return float64(answered.Load()) / time.Since(began).Seconds(), err
}

func exchange(conn io.Writer, request []byte, answers *bufio.Reader) error {
	if _, err := conn.Write(request); err != nil {
		return err
	}
	response, err := http.ReadResponse(answers, nil)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return response.Body.Close() // reads the rest
}
