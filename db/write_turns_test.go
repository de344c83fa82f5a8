package db

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnUrgentWriteGoesFirstButStarvesNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := newWriteTurns()
		end := make(chan struct{})
		var order []string
		arrive := func(name string, urgent bool) {
			go func() {
				assert.NoError(t, turns.run(t.Context(), urgent, func() error {
					order = append(order, name)
					<-end
					return nil
				}))
			}()
			synctest.Wait()
		}
		endOne := func() {
			end <- struct{}{}
			synctest.Wait()
		}

		arrive("first", false)
		arrive("second", false)
		arrive("third", false)
		arrive("urgent", true)
		endOne()
		arrive("urgent again", true)
		for range 4 {
			endOne()
		}
		require.Equal(t, []string{"first", "urgent", "second", "urgent again", "third"}, order)
	})
}

func TestAWriteThatGivesUpLeavesTheLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := newWriteTurns()
		nothing := func() error { return nil }
		canceled, cancel := context.WithCancel(t.Context())
		require.NoError(t, turns.run(t.Context(), true, func() error {
			go func() { assert.ErrorIs(t, turns.run(canceled, false, nothing), context.Canceled) }()
			synctest.Wait()
			cancel()
			synctest.Wait()
			return nil
		}))
		require.NoError(t, turns.run(t.Context(), false, nothing))
	})
}
