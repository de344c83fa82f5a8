package jobname_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/ci/jobname"
)

func cut(name string) string { return name[:97] + "..." }

// match takes keys written "key" or "key=display name", and returns those that name a job, and its group.
func match(display string, assignments jobname.Assignments, written ...string) (names, group string) {
	var keys []jobname.Key
	for _, text := range written {
		name, displayName, _ := strings.Cut(text, "=")
		keys = append(keys, jobname.Key{Name: name, DisplayName: displayName})
	}
	m := jobname.NewMatcher(keys, assignments).Match(display)
	var found []string
	for _, i := range m.Keys {
		found = append(found, keys[i].Name)
	}
	return strings.Join(found, " "), m.Group
}

func TestTheKeysThatNameAJob(t *testing.T) {
	long := strings.Repeat("very long ", 12)
	for _, c := range []struct {
		display, keys, want, group string
	}{
		{"test", "test;lint", "test", "test"},
		{" Test  (22, (beta))", "test", "test", "test"},
		{"test (a / b)", "test;b", "test", "test"},
		{"test-e2e", "test", "", "test-e2e"},
		{"build binary | freebsd", "build-binary-freebsd;build-binary-linux", "build-binary-freebsd", "build binary | freebsd"},
		{"🧪 Unit Tests", "unit_tests", "unit_tests", "🧪 unit tests"},
		{"🧪", "-", "", "🧪"},
		{"", "test", "", ""},
		{"Backend (a) / Test (22)", "test", "test", "backend / test"},
		{"Backend (a) / Test (22)", "backend", "backend", "backend / test"},
		{"ci / backend / test", "backend", "backend", "ci / backend / test"},
		{"backend / test", "backend-test;web-test", "backend-test", "backend / test"},
		{"backend / test", "backend;test", "backend test", "backend / test"},
		{"build (linux)", "build;build-linux", "build build-linux", "build"},
		{"Test (unit)", "test-unit;test-e2e", "test-unit", "test (unit)"},
		{"Test (unit) (22)", "test-unit", "test-unit", "test (unit)"},
		{"build_x (1)", "build-x;build_x", "build_x", "build_x"},
		{"Build X", "build-x;build_x", "build-x build_x", "build x"},

		{"Server tests (22)", "api=Server tests;web=Browser tests", "api", "server tests"},
		{"api", "api=Server tests", "", "api"},
		{"Backend / test", "backend=Backend;test", "backend", "backend / test"},
		{"Node 22 on linux", "test=Node ${{ matrix.node }} on ${{ matrix.os }}", "test", "test"},
		{"Node ${{ matrix.node }}", "test=Node ${{ matrix.node }}", "test", "test"},
		{"Deploy eu / smoke", "deploy=Deploy *", "deploy", "deploy / smoke"},
		{"Package / Build (arm)", "package=Package / *", "package", "package / build"},
		{"Test docs", "test=Test *;docs=Test docs", "docs", "test docs"},
		{"Test docs", "test=Test *;test-docs", "test-docs", "test docs"},
		{"Test a on b", "x=Test *;y=* on *", "x y", "test a on b"},
		{"Anything", "test=${{ matrix.name }}", "", "anything"},

		{cut("test (" + long + ")"), "test", "test", "test"},
		{cut("backend ("+long+")") + " / test", "test", "test", "backend / test"},
		{cut(long), "x=" + long + "a;y=other", "x", cut(long)},
		{cut(long), "x=" + long + "a;y=" + long + "b", "x y", cut(long)},
		{cut("Node " + long + "on linux"), "test=Node * on *", "test", "test"},
		{"wait...", "waiting", "", "wait..."},
	} {
		names, group := match(c.display, nil, strings.Split(c.keys, ";")...)
		assert.Equal(t, []string{c.want, c.group}, []string{names, group}, c.display)
	}
}

func TestAnAdminsAssignmentOutranksTheName(t *testing.T) {
	assignments := jobname.Assignments{"backend / test": "Backend", "docs / test": "", "old / test": "gone"}
	for display, want := range map[string]string{"Backend / test (22)": "backend", "docs / test": "", "old / test": "test"} {
		names, _ := match(display, assignments, "backend", "test")
		assert.Equal(t, want, names, display)
	}
}
