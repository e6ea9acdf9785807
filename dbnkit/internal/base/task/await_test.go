package task

import (
	"context"
	"errors"
	"testing"
)

func TestAwaitAbandonsWorkThatNeverLooks(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Await(Start(ctx, "", false), func() (int, error) {
		cancel()
		<-t.Context().Done()
		return 1, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
