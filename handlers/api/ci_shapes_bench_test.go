package api_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/handlers/github"
)

// BenchmarkCIShapes compares awkward shapes of data with ordinary ones.
func BenchmarkCIShapes(b *testing.B) {
	for _, size := range []struct{ keys, jobs int }{{4, 20}, {4, 1000}, {20, 20}, {500, 1000}} {
		b.Run(fmt.Sprintf("delivery to %d jobs under %d keys", size.jobs, size.keys), func(b *testing.B) {
			newBusyCIServer(b).timeDeliveriesToRuns(b, size.keys, size.jobs)
		})
	}

	for _, moved := range []int{3000, 30_000} {
		b.Run(fmt.Sprintf("route after %d moved jobs", moved), func(b *testing.B) {
			s := newBusyCIServer(b)
			const runSize = 100
			for range moved / runSize {
				s.advanceClock(time.Hour / time.Duration(moved/runSize))
				s.recordAll(eventsOf(s.routedMatrix(1, runSize), "in_progress"))
			}
			s.timeRouting(b)
		})
	}

	b.Run("route after 100000 labels", func(b *testing.B) {
		s := newBusyCIServer(b)
		for range 100 {
			var jobs []citest.Job
			for range 1000 {
				run := s.newRun()
				jobs = append(jobs, run.job("build", fmt.Sprintf("runs-on=%d/runner=8cpu-linux-x64", run.ID), time.Minute))
			}
			s.recordAll(eventsOf(jobs, "completed"))
		}
		s.timeRouting(b)
	})
}

func eventsOf(jobs []citest.Job, action string) (deliveries []citest.Delivery) {
	for _, job := range jobs {
		deliveries = append(deliveries, job.Event(action))
	}
	return deliveries
}

// recordAll stores deliveries without HTTP, in shared commits.
func (s ciServer) recordAll(deliveries []citest.Delivery) {
	orgID := s.Caller(apptest.Org, account.Owner).Org.ID
	var recorders errgroup.Group
	for _, d := range deliveries {
		event, err := github.ParseDelivery(d.Event, d.Body)
		require.NoError(s.t, err)
		recorders.Go(func() error {
			_, err := s.CI.Routing.Record(s.t.Context(), orgID, event)
			return err
		})
	}
	require.NoError(s.t, recorders.Wait())
}

// timeDeliveriesToRuns reports the ends of jobs, in runs whose jobs have all started.
func (s ciServer) timeDeliveriesToRuns(b *testing.B, keys, jobs int) {
	var due []citest.Job
	s.time(b, func() *http.Request {
		if len(due) == 0 {
			due = s.routedMatrix(keys, jobs)
			s.recordAll(eventsOf(due, "in_progress"))
		}
		job := due[0]
		due = due[1:]
		return s.deliveryCall(job.Event("completed"))
	})
}

// BenchmarkCIBurst sends 2,000 deliveries of a real size within one second, each on its own connection, and routes meanwhile.
// Half are for one run of 1,000 jobs, and half for 50 runs of 20.
func BenchmarkCIBurst(b *testing.B) {
	const deliveryBytes = 20 << 10
	s := newBusyCIServer(b)
	var slowestDelivery, slowestRoute time.Duration
	for b.Loop() {
		jobs := s.routedMatrix(4, 1000)
		for i := range 50 {
			jobs = slices.Insert(jobs, i*40, s.routedMatrix(jobsPerRun, jobsPerRun)...)
		}

		took := make([]time.Duration, len(jobs))
		var senders sync.WaitGroup
		for i, d := range eventsOf(jobs, "completed") {
			d.Body = append(d.Body, bytes.Repeat([]byte(" "), deliveryBytes-len(d.Body))...)
			request := s.deliveryCall(d)
			request.Close = true
			senders.Go(func() {
				time.Sleep(time.Duration(i) * time.Second / time.Duration(len(jobs)))
				var status int
				status, took[i] = send(b, request)
				assert.Equal(b, http.StatusOK, status)
			})
		}

		done := make(chan struct{})
		go func() {
			senders.Wait()
			close(done)
		}()
		for sending := true; sending; {
			status, routeTook := send(b, s.call(http.MethodPost, ciRoutePath, s.newRun().requestForAllJobs()))
			require.Equal(b, http.StatusOK, status)
			slowestRoute = max(slowestRoute, routeTook)
			select {
			case <-done:
				sending = false
			case <-time.After(50 * time.Millisecond):
			}
		}
		slowestDelivery = max(slowestDelivery, slices.Max(took))
	}

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowestDelivery.Seconds()*1000, "slowest-delivery-ms")
	b.ReportMetric(slowestRoute.Seconds()*1000, "slowest-route-ms")
}
