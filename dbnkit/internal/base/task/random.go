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

// Key names a random stream, and has a key under it for each whole number. It is
// cheap enough to derive at every step, which Random is not.
type Key uint64

// At returns the key that lies under k along a path.
func (k Key) At(path ...int) Key {
	for _, part := range path {
		k = splitMix(splitMix(k) + Key(part))
	}
	return k
}

// Seed starts the key's stream in a generator.
func (k Key) Seed(pcg *rand.PCG) { pcg.Seed(uint64(k), uint64(splitMix(k))) }

// Rand returns a generator of the key's stream.
func (k Key) Rand() *rand.Rand {
	pcg := new(rand.PCG)
	k.Seed(pcg)
	return rand.New(pcg)
}

// Piece returns the generator of a numbered piece of work under the key.
func (k Key) Piece(piece int) *rand.Rand { return Random(uint64(k), piece) }

// splitMix is the output function of SplitMix64 (Steele, Lea and Flood 2014).
func splitMix(x Key) Key {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
