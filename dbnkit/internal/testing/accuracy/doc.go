// Package accuracy has only tests. Through the public API, they measure the
// approximate engines against exact inference, and check the compact
// distributions that such networks are built from.
package accuracy
