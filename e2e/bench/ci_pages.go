package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/PuerkitoBio/goquery"
)

const (
	pageTarget   = 300 * time.Millisecond
	pageTargetKB = 300
	pageRuns     = 5

	ciPages = "/autopilot/ci"
)

type page struct {
	name, address string
}

// busiestRepository is the query for the repository that is slowest to report on.
var busiestRepository = "repository=" + url.QueryEscape(sampleRepository{rank: 1}.name())

func datedPages() []page {
	repository := busiestRepository
	workflow := repository + "&workflow_path=" + url.QueryEscape(testWorkflow.path)
	job := workflow + "&job=build"
	return []page{
		{"Overview", ciPages + "?"},
		{"Overview of a provider", ciPages + "?provider=github"},
		{"Overview of a repository", ciPages + "?" + repository},
		{"Overview of a workflow", ciPages + "?" + workflow},
		{"Overview of a job", ciPages + "?" + job},
		{"Opportunities", ciPages + "/opportunities?"},
		{"Opportunities of a repository", ciPages + "/opportunities?" + repository},
		{"Jobs", ciPages + "/jobs?"},
		{"Jobs of a repository", ciPages + "/jobs?" + repository},
		{"Jobs of one name", ciPages + "/jobs?" + job},
		{"History", ciPages + "/history?"},
	}
}

func (b *ciBench) measurePages(ctx context.Context) error {
	var pages []page
	for _, days := range []int{30, 90} {
		today := time.Now().UTC()
		dates := "&from=" + today.AddDate(0, 0, 1-days).Format(time.DateOnly) + "&to=" + today.Format(time.DateOnly)
		for _, p := range datedPages() {
			pages = append(pages, page{fmt.Sprintf("%s, %d days", p.name, days), p.address + dates})
		}
	}

	run, err := b.firstLink(ctx, ciPages+"/jobs?"+busiestRepository, ciPages+"/jobs/run")
	if err != nil {
		return err
	}
	decision, err := b.firstLink(ctx, ciPages+"/history", ciPages+"/history/")
	if err != nil {
		return err
	}
	pages = append(pages,
		page{"A run", run},
		page{"A decision", decision},
		page{"Runners", ciPages + "/runners"},
		page{"Providers", ciPages + "/providers"},
		page{"Settings", ciPages + "/settings"},
		page{"Setup", ciPages + "/setup"},
		page{"The main Overview, whole", "/autopilot/overview?whole=true"},
	)

	for _, p := range pages {
		var html bytes.Buffer
		took, err := medians(pageRuns, func() error {
			html.Reset()
			return b.server.send(ctx, b.server.owner, http.MethodGet, p.address, nil, &html)
		})
		if err != nil {
			return err
		}
		b.results.page(p.name, took[0], html.Len())
	}
	return b.measurePeakMemory("Peak memory, with the pages")
}

// firstLink finds the address of a page that only a list leads to.
func (b *ciBench) firstLink(ctx context.Context, list, prefix string) (string, error) {
	var html bytes.Buffer
	if err := b.server.send(ctx, b.server.owner, http.MethodGet, list, nil, &html); err != nil {
		return "", err
	}
	document, err := goquery.NewDocumentFromReader(&html)
	if err != nil {
		return "", err
	}
	address, found := document.Find(`a[href^="` + prefix + `"]`).Attr("href")
	if !found {
		return "", fmt.Errorf("%s has no link to %s", list, prefix)
	}
	return address, nil
}
