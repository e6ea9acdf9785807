package dbnkit

import "github.com/go-gota/gota/dataframe"

// Check panics if err is not nil. In a notebook that fails the cell and shows the cause.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must returns a verb's frame, after a [Check] of its error:
//
//	post := dbnkit.Must(dbnkit.Smooth(m, obs))
func Must(df dataframe.DataFrame, err error) dataframe.DataFrame {
	Check(err)
	Check(df.Err)
	return df
}
