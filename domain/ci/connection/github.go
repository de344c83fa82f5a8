package connection

import "context"

// GitHub is the API of one GitHub. What it refuses, or fails to answer, comes back as a *Problem.
type GitHub interface {
	APIURL() string
	// VerifyToken checks that a token can list an owner's repositories, and returns that owner.
	VerifyToken(ctx context.Context, owner string, token Secret) (Account, error)
}
