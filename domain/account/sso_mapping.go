package account

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"autopilot/domain"
)

// Mapping gives a role in an organization to a group, or to everyone with an email address at a domain.
type Mapping struct {
	Group  string // either this
	Domain string // or this
	Org    string // a name or an id
	Role   Role
}

var (
	// A group may hold = and :, as an LDAP name does, and an organization may hold a colon.
	mappingSyntax = regexp.MustCompile(`(?i)^\s*(group|domain)\s*:(.+)=([^=]+):([^:=]+)$`)
	secondMapping = regexp.MustCompile(`(?i)[,\s](group|domain)\s*:`)
)

// ParseMapping reads "group:NAME=ORG:ROLE" or "domain:DOMAIN=ORG:ROLE".
func ParseMapping(text string) (Mapping, error) {
	parts := mappingSyntax.FindStringSubmatch(text)
	if parts == nil || strings.TrimSpace(parts[2]) == "" {
		return Mapping{}, fmt.Errorf("%q must read like group:platform=Acme:admin or domain:example.com=Acme:member", text)
	}

	// Two mappings that ran together would otherwise be read as one, for a group that nobody is in.
	if secondMapping.MatchString(parts[2]) {
		return Mapping{}, fmt.Errorf("%q holds several mappings; separate them with a semicolon", text)
	}

	var problems domain.FieldErrors
	mapping := Mapping{Org: parseName("organization", parts[3], &problems), Role: parseRole(parts[4], &problems)}
	if domain.Normalize(parts[1]) == "group" {
		mapping.Group = strings.TrimSpace(parts[2])
	} else {
		mapping.Domain = strings.TrimPrefix(domain.Normalize(parts[2]), "@")
		if mapping.Domain == "" || strings.ContainsAny(mapping.Domain, "@*,=: ") {
			problems.Add("domain", "must be one whole domain, such as example.com")
		}
	}
	if err := problems.Err(); err != nil {
		return Mapping{}, fmt.Errorf("%q: %w", text, err)
	}
	return mapping, nil
}

// matches compares a group exactly, because some providers let two groups differ only in letter case.
func (m Mapping) matches(identity Identity) bool {
	if m.Group == "" {
		return strings.HasSuffix(identity.Email, "@"+m.Domain)
	}
	return slices.Contains(identity.Groups, m.Group)
}

// mappedOrg is an organization and the mappings that name it.
type mappedOrg struct {
	org      Organization
	mappings []Mapping
}

// roleOf returns the highest role that matches, or "".
func (o mappedOrg) roleOf(identity Identity) (role Role) {
	for _, mapping := range o.mappings {
		if mapping.matches(identity) && mapping.Role.AtLeast(role) {
			role = mapping.Role
		}
	}
	return role
}

// warnOfNearMisses tells the operator of the likeliest reason for a mapping that has no effect.
func (o mappedOrg) warnOfNearMisses(ctx context.Context, identity Identity) {
	for _, mapping := range o.mappings {
		i := slices.IndexFunc(identity.Groups, func(group string) bool { return strings.EqualFold(group, mapping.Group) })
		if i >= 0 && mapping.Group != "" && !mapping.matches(identity) {
			slog.WarnContext(ctx, "a mapping did not apply, because its group differs in letter case", "mapped", mapping.Group, "sent", identity.Groups[i])
		}
	}
}

// bindMappings groups mappings by the organization that they name.
func (e edit) bindMappings(ctx context.Context, mappings []Mapping) ([]mappedOrg, error) {
	// An organization is created only for a mapping that gives it an owner, so those go first.
	mappings = slices.SortedStableFunc(slices.Values(mappings), func(a, b Mapping) int { return domain.TrueFirst(a.Role == Owner, b.Role == Owner) })

	var orgs []mappedOrg
	for _, mapping := range mappings {
		org, err := e.bindOrganization(ctx, mapping)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(orgs, func(o mappedOrg) bool { return o.org.ID == org.ID })
		if i < 0 {
			i = len(orgs)
			orgs = append(orgs, mappedOrg{org: org})
		}
		orgs[i].mappings = append(orgs[i].mappings, mapping)
	}
	return orgs, nil
}

// bindOrganization remembers which organization a name stood for. Admins can rename theirs, and must not be able to lose a
// mapping that way, or to take over another's.
func (e edit) bindOrganization(ctx context.Context, mapping Mapping) (Organization, error) {
	bound, err := e.MappedOrganization(ctx, mapping.Org)
	if bound != nil || err != nil {
		return domain.OrZero(bound), err
	}
	org, created, err := e.organizationNamed(ctx, mapping.Org)
	if err != nil {
		return Organization{}, err
	}
	if created && mapping.Role != Owner {
		return Organization{}, domain.Errorf(domain.CodeInvalid,
			"A mapping names the organization %q, and there is none. Correct the name, or map someone as its owner to create it.", mapping.Org)
	}
	return org, e.BindOrganization(ctx, mapping.Org, org.ID)
}

// applyMappings brings a user's memberships into line with what the provider says of them.
func (e edit) applyMappings(ctx context.Context, orgs []mappedOrg, user User, identity Identity) error {
	memberships, err := e.Memberships(ctx, user.ID)
	if err != nil {
		return err
	}
	for _, mapped := range orgs {
		role := mapped.roleOf(identity)
		switch current := findMembership(memberships, mapped.org.ID); {
		case current == nil && role != "":
			err = e.addMember(ctx, mapped.org, user, role, throughSSO)
		case current == nil, current.Mapped && current.Role == role:
		case role != "" || current.Mapped:
			err = e.applyMappedRole(ctx, mapped.org.ID, user, role)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// applyMappedRole removes the member if role is empty. The last owner stays one, but a match still marks them as mapped, so
// that the mappings apply in full once there is another.
func (e edit) applyMappedRole(ctx context.Context, orgID string, user User, role Role) error {
	_, err := e.changeMember(ctx, memberRequest{orgID: orgID, userID: user.ID, newRole: role})
	if err != nil && !errors.Is(err, errLastOwner) {
		return err
	}
	if role == "" {
		return nil
	}

	members, err := e.Members(ctx, orgID)
	if err != nil {
		return err
	}
	member, err := findMember(members, user.ID)
	if err != nil {
		return err
	}
	member.Mapped = true
	return e.SaveMember(ctx, orgID, member)
}
