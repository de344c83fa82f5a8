package api

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/rescue"
)

type rescueJSON struct {
	State       rescue.State  `json:"state"`
	Cause       *rescue.Cause `json:"cause"`
	RunAttempt  int           `json:"run_attempt"`
	Job         string        `json:"job"`
	Provider    string        `json:"provider"`
	StartedJobs []string      `json:"started_jobs"`
	QueuedAt    time.Time     `json:"queued_at"`
	FoundAt     time.Time     `json:"found_at"`
	EndedAt     *time.Time    `json:"ended_at"`
}

func toRescueJSON(r *rescue.Rescue) *rescueJSON {
	if r == nil {
		return nil
	}
	return &rescueJSON{
		State:       r.State,
		Cause:       domain.OrNil(r.Cause),
		RunAttempt:  r.Attempt,
		Job:         r.Job,
		Provider:    r.Provider,
		StartedJobs: neverNull(r.Started),
		QueuedAt:    r.QueuedAt,
		FoundAt:     r.FoundAt,
		EndedAt:     domain.OrNil(r.EndedAt),
	}
}
