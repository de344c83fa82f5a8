// Package domain holds what every area of the product shares: errors, time, periods and paging.
package domain

import (
	"errors"
	"fmt"
	"strings"
)

// Code classifies an Error. The values are part of the JSON API.
type Code string

// The codes a caller can be given.
const (
	CodeInvalid         Code = "invalid"
	CodeUnauthenticated Code = "unauthenticated"
	CodeForbidden       Code = "forbidden"
	CodeNotFound        Code = "not_found"
	CodeConflict        Code = "conflict"
	CodeTooLarge        Code = "too_large"
	CodeRateLimited     Code = "rate_limited"
	CodeInternal        Code = "internal"
	CodeUnavailable     Code = "unavailable"
)

// Error is a failure whose Message is safe to show to the caller. Any other error is logged and hidden.
type Error struct {
	Code    Code
	Message string
	Fields  FieldErrors // the bad fields of a CodeInvalid error
	Cause   error       // for the log only
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Message + ": " + e.Cause.Error()
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.Cause }

// Errorf returns an Error with the given code.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns the Error for one bad field.
func Invalid(field, format string, args ...any) error {
	var problems FieldErrors
	problems.Add(field, format, args...)
	return problems.Err()
}

// CodeOf returns err's code: "" for nil, and CodeInternal for anything but an Error.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return CodeInternal
}

// MessageOf returns what a caller may be told of err, without its cause. It is empty unless err is an Error.
func MessageOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Message
	}
	return ""
}

// FieldErrorsOf returns the bad fields that err names, if any.
func FieldErrorsOf(err error) FieldErrors {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Fields
	}
	return nil
}

// FieldError is what is wrong with one field. Field is its name in JSON and in forms alike;
// Message follows it, as in "policy: must be cheapest, balanced or fastest".
type FieldError struct {
	Field   string
	Message string
}

// FieldErrors collects every bad field, so that one response names them all. The zero value is ready.
type FieldErrors []FieldError

// Add records a problem with field.
func (p *FieldErrors) Add(field, format string, args ...any) {
	*p = append(*p, FieldError{Field: field, Message: fmt.Sprintf(format, args...)})
}

// For returns field's first problem, or "".
func (p FieldErrors) For(field string) string {
	for _, problem := range p {
		if problem.Field == field {
			return problem.Message
		}
	}
	return ""
}

// Err returns a CodeInvalid Error naming every problem, or nil if there is none.
func (p FieldErrors) Err() error {
	if len(p) == 0 {
		return nil
	}
	parts := make([]string, len(p))
	for i, problem := range p {
		parts[i] = problem.Field + ": " + problem.Message
	}
	return &Error{Code: CodeInvalid, Message: strings.Join(parts, "; "), Fields: p}
}
