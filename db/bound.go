package db

// AsDB returns a handle on which every statement, Read and Write is part of tx, so that stores which each run transactions of
// their own can make one change together. Their commits and retries are left to whoever began tx, who must also end it at
// the first error.
//
// The handle lasts as long as tx, and serves one goroutine. It has no pools, so it is only for stores' queries.
func (tx Tx) AsDB() *DB {
	d := &DB{session: tx.session, bound: &tx}
	d.priority = d
	return d
}
