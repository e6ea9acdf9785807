package task

type aborted struct{ error }

// Abort ends the work that the nearest Guard runs, which returns err. It is for
// inner loops whose signatures carry no error.
func Abort(err error) { panic(aborted{err}) }
