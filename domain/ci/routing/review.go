package routing

import (
	"context"
	"slices"
	"time"

	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

const (
	// maxReviewedWorkflows bounds the work of a page. The workflows with the latest trouble come first.
	maxReviewedWorkflows = 200
	ambiguityWindow      = 30 * 24 * time.Hour
)

// RepositoryWorkflow names a workflow of an organization.
type RepositoryWorkflow struct {
	Repository string
	Workflow   Workflow
}

// FailingJob is a key that is kept off a provider. A request that names no job has the key "", and goes by its jobs' name.
type FailingJob struct {
	RepositoryWorkflow
	Job   string
	Until time.Time
}

// AmbiguousJob is a job that fits several keys, so that none of them learns its run time.
type AmbiguousJob struct {
	RepositoryWorkflow
	Job  string   // its name in reports, which an assignment takes
	Keys []string // in order
}

// workflowReview is what routing would work from if a workflow repeated its latest requests.
type workflowReview struct {
	RepositoryWorkflow
	histories   []History
	decisions   []Decision
	assignments jobname.Assignments
}

func reviewWorkflows(ctx context.Context, r Reader, workflows []RepositoryWorkflow, visit func(workflowReview)) (err error) {
	for _, w := range workflows {
		review := workflowReview{RepositoryWorkflow: w}
		level := settings.Level{Repository: w.Repository, WorkflowPath: w.Workflow.Path}
		if review.decisions, err = r.LatestDecisions(ctx, level); err != nil {
			return err
		}
		if review.histories, err = r.Histories(ctx, w.Repository, w.Workflow); err != nil {
			return err
		}
		jobSettings, err := r.JobSettings(ctx, level)
		if err != nil {
			return err
		}
		review.assignments = jobSettings.Assignments
		visit(review)
	}
	return nil
}

func (w workflowReview) resolverFor(d Decision) keyResolver {
	resolver := keyResolver{assignments: w.assignments, routeJob: d.RouteJob}
	for _, p := range d.Jobs {
		resolver.keys = append(resolver.keys, p.key())
	}
	return resolver
}

// failingJobs returns the jobs that are kept off each provider.
func failingJobs(ctx context.Context, r Reader, catalog *runners.Catalog, now time.Time) (map[string][]FailingJob, error) {
	workflows, err := r.WorkflowsWithFailures(ctx, now.Add(-failingCooldown), maxReviewedWorkflows)
	if err != nil {
		return nil, err
	}

	byProvider := map[string][]FailingJob{}
	err = reviewWorkflows(ctx, r, workflows, func(w workflowReview) {
		for _, d := range w.decisions {
			stats := w.resolverFor(d).stats(w.histories)
			for _, p := range d.AllPlacements() {
				for provider, until := range stats[p.Name].failing(catalog.KeyOf(p.Default), now).until {
					job := FailingJob{RepositoryWorkflow: w.RepositoryWorkflow, Job: stats[p.Name].nameOr(p.Name), Until: until}
					if !slices.Contains(byProvider[provider], job) {
						byProvider[provider] = append(byProvider[provider], job)
					}
				}
			}
		}
	})
	return byProvider, err
}

// nameOr returns key or, if that is empty, the name in reports of one of the jobs that it stands for.
func (s JobStats) nameOr(key string) string {
	if key != "" || len(s.own) == 0 {
		return key
	}
	return jobname.Parse(s.own[0].name).Group()
}

// AmbiguousJobs returns the jobs, at a level or below it, that have lately fitted several keys and have not been assigned.
func (s *Service) AmbiguousJobs(ctx context.Context, caller account.Caller, input settings.Level) ([]AmbiguousJob, error) {
	since := s.now().Add(-ambiguityWindow)
	return storage.Read(ctx, s.store, caller, func(r Reader) (ambiguous []AmbiguousJob, err error) {
		level, err := settings.ParseLevel(input)
		if err != nil {
			return nil, err
		}
		if level, err = level.Current(ctx, r); err != nil {
			return nil, err
		}
		workflows, err := r.WorkflowsWithAmbiguousJobs(ctx, level, since, maxReviewedWorkflows)
		if err != nil {
			return nil, err
		}

		err = reviewWorkflows(ctx, r, workflows, func(w workflowReview) {
			jobs := groupByJob(w.histories)
			listed := map[string]bool{}
			for _, d := range w.decisions {
				for _, job := range w.resolverFor(d).resolve(jobs) {
					group := jobname.Parse(job.name).Group()
					if len(job.keys) > 1 && !listed[group] && job.results[0].at().After(since) {
						listed[group] = true
						ambiguous = append(ambiguous, AmbiguousJob{RepositoryWorkflow: w.RepositoryWorkflow, Job: group, Keys: job.keys})
					}
				}
			}
		})
		return ambiguous, err
	})
}
