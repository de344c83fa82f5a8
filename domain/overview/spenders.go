package overview

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const spendersShown = 5

// Tag keys are matched by their last word, without any "id" or "name" after it.
var (
	// ownerWords name someone who can be asked about a cost. The best come first.
	ownerWords = []string{"customer", "tenant", "client", "account", "organization", "org", "team", "workspace", "project", "user", "owner", "agent"}
	// workWords name one piece of work, even where several sandboxes share it.
	workWords = []string{"", "run", "task", "job", "request", "trace", "span", "session", "thread", "conversation", "sandbox", "commit", "sha"}
)

// Spender is a tag value, a provider or a repository, and its part of a cost.
type Spender struct {
	Name     string
	Cost     pricing.Money
	Count    int64 // of sandboxes or jobs
	Unpriced int64
}

func (s Spender) add(other Spender) Spender {
	return Spender{Name: s.Name, Cost: s.Cost + other.Cost, Count: s.Count + other.Count, Unpriced: s.Unpriced + other.Unpriced}
}

// RightNow is what the running sandboxes cost. Every Cost in it is that of an hour.
type RightNow struct {
	Total Spender
	// Assumed counts the sandboxes whose price assumes a size, or a fully busy CPU.
	Assumed int64
	// TagKey is the key whose values Top lists. If it is empty, Top lists providers.
	TagKey string
	Top    []Spender
	// Rest is the sandboxes that are not in Top, including those without the tag.
	Rest Spender
}

// NewRightNow sums running sandboxes.
func NewRightNow(running iter.Seq[sandbox.Run]) RightNow {
	now := RightNow{TagKey: ownerKey(running)}
	sums := map[string]Spender{}
	for run := range running {
		one := Spender{Count: 1, Unpriced: 1}
		if run.Terms != nil {
			one = Spender{Count: 1, Cost: run.Terms.Cost(time.Hour)}
			if run.DefaultSize() || run.CostIsCeiling() {
				now.Assumed++
			}
		}
		now.Total = now.Total.add(one)

		name, isNamed := run.Provider, true
		if now.TagKey != "" {
			name, isNamed = run.Tags.Value(now.TagKey)
		}
		if isNamed {
			sums[name] = sums[name].add(one)
		} else {
			now.Rest = now.Rest.add(one)
		}
	}

	var others []Spender
	now.Top, others = rank(sums)
	for _, other := range others {
		now.Rest = now.Rest.add(other)
	}
	return now
}

func topRepositories(jobs []reports.Row) []Spender {
	sums := map[string]Spender{}
	for _, row := range jobs {
		sums[row.Repository] = sums[row.Repository].add(Spender{Cost: row.Cost, Count: row.Jobs, Unpriced: row.Unpriced})
	}
	top, _ := rank(sums)
	return top
}

func rank(sums map[string]Spender) (top, others []Spender) {
	var all []Spender
	for name, s := range sums {
		if s.Count > 0 {
			s.Name = name
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b Spender) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Count, a.Count), strings.Compare(a.Name, b.Name))
	})
	shown := min(len(all), spendersShown)
	return all[:shown], all[shown:]
}

// keyUse is how the running sandboxes use one tag key.
type keyUse struct {
	key    string
	runs   int
	values map[string]bool
}

// ownerKey returns the tag key that best says who is spending, or "" if none does. A key needs to be on a third of the
// sandboxes. Unless its name says that it is an owner, its values must also repeat, which those of a run's id do not.
func ownerKey(running iter.Seq[sandbox.Run]) string {
	uses := map[string]*keyUse{}
	runs := 0
	for run := range running {
		runs++
		for _, tag := range run.Tags {
			if uses[tag.Key] == nil {
				uses[tag.Key] = &keyUse{key: tag.Key, values: map[string]bool{}}
			}
			uses[tag.Key].runs++
			uses[tag.Key].values[tag.Value] = true
		}
	}

	candidates := slices.DeleteFunc(slices.Collect(maps.Values(uses)), func(u *keyUse) bool {
		if 3*u.runs < runs {
			return true
		}
		word := lastWord(u.key)
		groups := len(u.values) > 1 && 2*len(u.values) <= u.runs && !slices.Contains(workWords, word)
		return !groups && !slices.Contains(ownerWords, word)
	})
	if len(candidates) == 0 {
		return ""
	}
	return slices.MinFunc(candidates, func(a, b *keyUse) int {
		return cmp.Or(cmp.Compare(ownerRank(a.key), ownerRank(b.key)), cmp.Compare(b.runs, a.runs), strings.Compare(a.key, b.key))
	}).key
}

func ownerRank(key string) int {
	if i := slices.Index(ownerWords, lastWord(key)); i >= 0 {
		return i
	}
	return len(ownerWords)
}

// lastWord returns "customer" for customer, Customer-ID, customerId and app.customer_name alike.
func lastWord(key string) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) }
	key = domain.Normalize(key)
	for _, suffix := range []string{"uuid", "id", "name"} {
		key = strings.TrimSuffix(key, suffix)
	}
	words := strings.FieldsFunc(key, isSeparator)
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
