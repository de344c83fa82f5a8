package main

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/labstack/echo/v4"
)

// serveBare is routing's baseline: echo reading and answering JSON, with no middleware.
func serveBare() error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	e := echo.New()
	e.POST("/*", func(c echo.Context) error {
		var request struct {
			Providers []string `json:"providers"`
			SizeClass string   `json:"size_class"`
		}
		if err := c.Bind(&request); err != nil {
			return err
		}
		return c.JSON(http.StatusOK, request)
	})
	fmt.Printf("Listening on http://%s\n", listener.Addr())
	return http.Serve(listener, e)
}
