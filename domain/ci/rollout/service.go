package rollout

import (
	"context"
	"errors"
	"path"
	"regexp"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/ci/settings"
)

// AuditSubject starts the subject of a pull request in the audit log.
const AuditSubject = "Pull request for "

const workflowFolder = ".github/workflows"

var notInBranchName = regexp.MustCompile(`[^\w-]+`)

// Store remembers the options of each organization's last pull request, since the next usually has the same.
type Store interface {
	LastOptions(ctx context.Context, orgID string) (o Options, found bool, err error)
	Update(ctx context.Context, orgID string, change func(Tx) error) error
}

// Tx records a pull request.
type Tx interface {
	storage.Auditor
	SaveRolloutOptions(ctx context.Context, o Options) error
}

// Dependencies is what a Service is made of.
type Dependencies struct {
	Store         Store
	Connection    *connection.Service
	Settings      *settings.Service
	Opportunities *opportunities.Service
	// Convert routes the jobs in a workflow's text. Its error says what is wrong with the text.
	Convert  func(text string, options Options) (Conversion, error)
	Describe func(Proposal) Description
	Now      domain.Clock
}

// Service proposes conversions as pull requests.
type Service struct {
	deps   Dependencies
	github GitHub // nil until UseGitHub
}

// NewService returns a Service that can reach no GitHub until UseGitHub gives it one.
func NewService(deps Dependencies) *Service {
	return &Service{deps: deps}
}

// UseGitHub sets the GitHub that this server talks to. Call it before serving.
func (s *Service) UseGitHub(github GitHub) {
	s.github = github
}

// Request names a workflow, how to convert it, and the period that its saving is worked out over.
type Request struct {
	Workflow settings.Level
	Options  Options
	Period   domain.PeriodQuery
}

// Proposal is the pull request that would convert a workflow.
type Proposal struct {
	Workflow   settings.Level
	Options    Options
	Base       Branch
	Branch     string
	File       File // as it is on Base
	Conversion Conversion
	Saving     Saving
	Description
	// Open is the workflow's pull request, if it has one already.
	Open *PullRequest

	repository Repository
}

// ChangesFile is false if no job can be routed, or all that can already are.
func (p Proposal) ChangesFile() bool {
	return p.Conversion.Text != p.File.Text
}

// Version changes whenever the proposal's change does.
func (p Proposal) Version() string {
	return domain.Version([]string{p.File.Hash, p.Conversion.Text})
}

// LastOptions returns those of the organization's last pull request.
func (s *Service) LastOptions(ctx context.Context, caller account.Caller) (o Options, found bool, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return o, false, err
	}
	return s.deps.Store.LastOptions(ctx, caller.Org.ID)
}

// Propose reads a workflow from GitHub and converts it, and changes nothing. It is for admins, since it shows a repository's code.
func (s *Service) Propose(ctx context.Context, caller account.Caller, request Request) (Proposal, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Proposal{}, err
	}
	if path.Dir(request.Workflow.WorkflowPath) != workflowFolder {
		return Proposal{}, domain.Errorf(domain.CodeConflict, "Choose a workflow that is a file in its repository's %s.", workflowFolder)
	}
	options, err := request.Options.Parse()
	if err != nil {
		return Proposal{}, err
	}
	report, err := s.deps.Opportunities.Find(ctx, caller, opportunities.Query{Period: request.Period, Level: request.Workflow})
	if err != nil {
		return Proposal{}, err
	}

	// The report's level has the repository's present name.
	p := Proposal{Workflow: report.Level, Options: options}
	p.Branch = "autopilot-route-" + notInBranchName.ReplaceAllString(path.Base(p.Workflow.WorkflowPath), "-")
	if err := s.read(ctx, caller.Org.ID, &p); err != nil {
		return Proposal{}, shown(err)
	}
	if p.Conversion, err = s.deps.Convert(p.File.Text, options); err != nil {
		return Proposal{}, domain.Errorf(domain.CodeConflict, "%s cannot be converted: %v.", p.File.Path, err)
	}
	resolved, err := s.deps.Settings.Resolve(ctx, caller, p.Workflow)
	if err != nil {
		return Proposal{}, err
	}
	p.Saving = savingOf(report, p.Conversion).withRoutingOn(options.RunsOn, resolved)
	p.Description = s.deps.Describe(p)
	return p, nil
}

// read fills in what GitHub has.
func (s *Service) read(ctx context.Context, orgID string, p *Proposal) error {
	c, found, err := s.deps.Connection.Credentials(ctx, orgID)
	if err != nil {
		return err
	}
	if !found || s.github == nil {
		return domain.Errorf(domain.CodeConflict, "GitHub is not connected. Connect it under CI › Setup, with write access.")
	}
	if domain.Normalize(path.Dir(p.Workflow.Repository)) != domain.Normalize(c.Owner.Login) {
		return domain.Errorf(domain.CodeConflict, "GitHub is connected for %s, which does not own %s.", c.Owner.Login, p.Workflow.Repository)
	}

	p.repository = s.github.Repository(c, p.Workflow.Repository)
	if p.Base, err = p.repository.DefaultBranch(ctx); err != nil {
		return err
	}
	if p.File, found, err = p.repository.File(ctx, p.Base.Commit, p.Workflow.WorkflowPath); err != nil {
		return err
	}
	if !found {
		return domain.Errorf(domain.CodeConflict, "%s is not on the branch %s. It may have been renamed or removed.", p.Workflow.WorkflowPath, p.Base.Name)
	}
	p.Open, err = p.repository.FindPullRequest(ctx, p.Branch)
	return err
}

// Open opens the pull request of a Proposal that had some version, unless the workflow has one open. It never touches the default
// branch. If it fails part of the way, calling it again carries on.
func (s *Service) Open(ctx context.Context, caller account.Caller, request Request, version string) (PullRequest, error) {
	p, err := s.Propose(ctx, caller, request)
	switch {
	case err != nil:
		return PullRequest{}, err
	case p.Open != nil:
		return *p.Open, nil
	case p.Version() != version || !p.ChangesFile():
		return PullRequest{}, domain.Errorf(domain.CodeConflict, "The workflow or the options have changed since the change was shown, so nothing was opened. Here is the change as it is now.")
	}

	if err := p.push(ctx); err != nil {
		return PullRequest{}, shown(err)
	}
	opened, err := p.repository.OpenPullRequest(ctx, p.Branch, p.Base.Name, p.Description)
	if err != nil {
		return PullRequest{}, shown(err)
	}

	return opened, s.deps.Store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		if err := tx.SaveRolloutOptions(ctx, p.Options); err != nil {
			return err
		}
		edit := audit.Edit{Caller: caller, Area: audit.CI, At: s.deps.Now(), Subject: AuditSubject + p.Workflow.String()}
		return storage.Audit(ctx, tx, edit, nil, map[string]string{"url": opened.URL})
	})
}

// push puts the converted file on the proposal's branch. It overwrites nobody's work there.
func (p Proposal) push(ctx context.Context) error {
	branch, found, err := p.repository.Branch(ctx, p.Branch)
	if err != nil {
		return err
	}

	file := p.File
	if found {
		file, _, err = p.repository.File(ctx, branch.Commit, p.File.Path)
	} else {
		err = p.repository.CreateBranch(ctx, Branch{Name: p.Branch, Commit: p.Base.Commit})
	}
	switch {
	case err != nil:
		return err
	case file.Text == p.Conversion.Text:
		return nil
	case file.Text != p.File.Text:
		return domain.Errorf(domain.CodeConflict, "The branch %s holds another version of this workflow. Delete that branch on GitHub, and try again.", p.Branch)
	default:
		return p.repository.Commit(ctx, p.Branch, file, p.Conversion.Text, p.Title)
	}
}

// shown turns GitHub's refusal into an error that a caller sees.
func shown(err error) error {
	problem, isProblem := errors.AsType[*connection.Problem](err)
	switch {
	case !isProblem:
		return err
	case problem.Kind == connection.RateLimited:
		return domain.Errorf(domain.CodeUnavailable, "GitHub's rate limit is used up. Try again later.")
	case problem.IsTemporary():
		return domain.Errorf(domain.CodeUnavailable, "%s Try again.", problem.Message)
	default:
		return domain.Errorf(domain.CodeConflict, "%v", problem)
	}
}
