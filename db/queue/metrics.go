package queue

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"autopilot/db"
	"autopilot/domain/task"
)

const scrapeTimeout = 2 * time.Second

// metrics is a prometheus.Collector of this server's runs, and of the queue that all servers share.
type metrics struct {
	db        *db.DB
	durations *prometheus.HistogramVec
	queued    *prometheus.Desc
}

func newMetrics(database *db.DB) metrics {
	return metrics{
		db: database,
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "autopilot_task_duration_seconds",
			Help: "How long runs of background tasks took on this server.",
		}, []string{"kind", "outcome"}),
		queued: prometheus.NewDesc("autopilot_tasks", "Background tasks in the queue that all servers share.", []string{"kind", "state"}, nil),
	}
}

// Metrics returns the collector of the queue's metrics.
func (w *Worker) Metrics() prometheus.Collector {
	return w.metrics
}

func (m metrics) observe(kind task.Kind, result error, took time.Duration) {
	outcome := "failed"
	switch {
	case result == nil:
		outcome = "done"
	case errors.Is(result, task.ErrUnfinished):
		outcome = "unfinished"
	}
	m.durations.WithLabelValues(string(kind), outcome).Observe(took.Seconds())
}

func (m metrics) Describe(out chan<- *prometheus.Desc) {
	m.durations.Describe(out)
	out <- m.queued
}

type stateRow struct {
	Kind  string `db:"kind"`
	State string `db:"state"`
	Tasks int64  `db:"tasks"`
}

func (m metrics) Collect(out chan<- prometheus.Metric) {
	m.durations.Collect(out)

	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	now := time.Now().UnixMilli()
	rows, err := db.Select[stateRow](ctx, m.db, "count tasks", `
		SELECT kind, COUNT(*) AS tasks, CASE
			WHEN leased_until > ? THEN 'running'
			WHEN failures > 0 THEN 'retrying'
			WHEN run_at > ? THEN 'scheduled'
			ELSE 'ready' END AS state
		FROM tasks GROUP BY kind, state`, now, now)
	if err != nil {
		return // an error would fail the whole scrape, just when the other metrics are most wanted
	}
	for _, row := range rows {
		out <- prometheus.MustNewConstMetric(m.queued, prometheus.GaugeValue, float64(row.Tasks), row.Kind, row.State)
	}
}
