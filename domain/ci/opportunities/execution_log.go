package opportunities

const blockSize = 1 << 12

// executionLog holds executions in the order that they were read. It grows by blocks, and so never copies them. Filling a
// slice for each of many thousand facets would be far slower.
type executionLog struct {
	blocks []*logBlock
	count  int
	counts []int // for each of the facets
}

type logBlock struct {
	executions [blockSize]execution
	facets     [blockSize]int32
}

func newExecutionLog(facets int) *executionLog {
	return &executionLog{counts: make([]int, facets)}
}

func (l *executionLog) add(facets int, e execution) {
	if l.count%blockSize == 0 {
		l.blocks = append(l.blocks, new(logBlock))
	}
	block := l.blocks[l.count/blockSize]
	block.executions[l.count%blockSize] = e
	block.facets[l.count%blockSize] = int32(facets)
	l.counts[facets]++
	l.count++
}

func (l *executionLog) positionsByFacets() [][]uint32 {
	positions := make([][]uint32, len(l.counts))
	free := make([]uint32, l.count)
	for facets, count := range l.counts {
		positions[facets] = free[:0]
		free = free[count:]
	}
	for position := range uint32(l.count) {
		facets := l.blocks[position/blockSize].facets[position%blockSize]
		positions[facets] = append(positions[facets], position)
	}
	return positions
}

func (l *executionLog) appendAt(to []execution, positions []uint32) []execution {
	for _, position := range positions {
		to = append(to, l.blocks[position/blockSize].executions[position%blockSize])
	}
	return to
}
