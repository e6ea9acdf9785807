package task

import (
	"encoding/binary"
	"math/rand/v2"
)

// Random returns the generator of one piece of work. Tying streams to pieces,
// not to workers, gives one answer for a seed on any number of cores.
func Random(seed uint64, piece int) *rand.Rand {
	// ChaCha8 scrambles the pair, so neighbouring seeds and pieces are unrelated.
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(piece))
	scrambler := rand.NewChaCha8(key)
	return rand.New(rand.NewPCG(scrambler.Uint64(), scrambler.Uint64()))
}
