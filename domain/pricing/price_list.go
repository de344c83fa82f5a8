package pricing

import (
	"encoding/json"
	"math"
)

// PriceList maps names to dollars.
type PriceList map[string]float64

// UnmarshalJSON reads a null price as NaN, which fails every range check. By default it would be read as 0, and so as free.
func (l *PriceList) UnmarshalJSON(data []byte) error {
	var given map[string]*float64
	if err := json.Unmarshal(data, &given); err != nil || given == nil {
		return err
	}

	*l = PriceList{}
	for name, dollars := range given {
		(*l)[name] = math.NaN()
		if dollars != nil {
			(*l)[name] = *dollars
		}
	}
	return nil
}

// UnmarshalJSON reads the prices as a PriceList does.
func (p *GPUPrices) UnmarshalJSON(data []byte) error {
	return (*PriceList)(p).UnmarshalJSON(data)
}
