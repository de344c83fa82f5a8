package connection

import (
	"context"
	"time"
)

// proofInterval bounds how long a former admin's token holds an owner. Each check is one call.
const proofInterval = 5 * time.Minute

// checkProof asks GitHub again whether the connection proves that it controls its owner. Getting no answer changes nothing,
// since an outage must not stop routing or hand the owner to another organization.
func (s *syncStep) checkProof(ctx context.Context) error {
	now := s.now()
	if now.Before(s.connection.Progress.ProofDueAt) {
		return nil
	}

	proof, err := s.source.Proof(ctx)
	problem, err := s.localProblem(ctx, err)
	if err != nil {
		return err
	}
	return s.save(ctx, func(tx Tx, p *Progress) (err error) {
		p.ProofDueAt = now.Add(p.interval())
		if problem == nil {
			p.Proof = proof
			p.ProofDueAt = now.Add(proofInterval)
			_, err = s.saveClaim(ctx, tx, s.connection, proof)
		}
		return err
	})
}

// endProof gives up the claim of credentials that GitHub refuses. They are checked again as soon as they work.
func endProof(ctx context.Context, tx Tx, p *Progress) error {
	p.Proof = Lapsed
	p.ProofDueAt = time.Time{}
	return tx.DeleteClaim(ctx)
}
