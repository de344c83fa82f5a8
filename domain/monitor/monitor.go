// Package monitor finds what deserves an alert apart from budgets: spikes in spend, forgotten sandboxes, silent sources and
// providers in trouble. Each rule is a pure function, with a thin reader around it.
package monitor
