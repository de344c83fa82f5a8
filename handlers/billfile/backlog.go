package billfile

import (
	"bytes"
	"compress/flate"
	"encoding/gob"
	"errors"
	"fmt"
)

// maxBacklogBytes holds a few million rows.
const maxBacklogBytes = 32 << 20

// backlog holds, compressed, the rows that cannot be read until a later one shows how the file writes dates or numbers.
// In a report that is sorted by date, those are all the rows of the first twelve days.
type backlog struct {
	packed     bytes.Buffer
	compressor *flate.Writer
	encoder    *gob.Encoder
	rows       int
}

func (b *backlog) add(row *row, doubt error) (err error) {
	if b.packed.Len() > maxBacklogBytes {
		return rowError(row.Number, doubt)
	}
	if b.rows == 0 {
		if b.compressor, err = flate.NewWriter(&b.packed, flate.BestSpeed); err != nil {
			return fmt.Errorf("set a row aside: %w", err)
		}
		b.encoder = gob.NewEncoder(b.compressor)
	}
	b.rows++
	return b.encoder.Encode(row)
}

func (b *backlog) replay(visit func(*row) error) error {
	if b.rows == 0 {
		return nil
	}
	closeErr := b.compressor.Close()
	decoder := gob.NewDecoder(flate.NewReader(&b.packed))
	for range b.rows {
		var next row
		if err := errors.Join(closeErr, decoder.Decode(&next)); err != nil {
			return fmt.Errorf("read a row that was set aside: %w", err)
		}
		if err := visit(&next); err != nil {
			return err
		}
	}
	return nil
}
