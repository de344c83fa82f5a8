package citest

import (
	"os"
	"time"

	"autopilot/domain/pricing"
)

// PriceBook returns the built-in runner prices, for a test in a package directly under domain/ci.
func PriceBook(now time.Time) *pricing.Book {
	prices, err := os.ReadFile("../../pricing/books/runner-prices.json")
	if err != nil {
		panic(err)
	}
	book, err := pricing.ParseBook(prices, now)
	if err != nil {
		panic(err)
	}
	return book
}
