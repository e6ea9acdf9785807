package conformance

import (
	"regexp"
	"testing"
)

// knownFaults has the subtests that fail because the library is wrong, by a pattern
// for their names. Mending a fault deletes its entry.
var knownFaults = []struct{ subtests, fault string }{
	{"TestEqualSequencesGetDifferentRandomNumbers/(Filter|Smooth|Score)/.*/rbpf|TestLikelihoodOfSeveralSequencesIsUnbiased/rbpf",
		"rbpf gives every sequence the same random numbers"},
	{"Test(Interleaved)?StreamEqualsBatch/Stream/.*/particle",
		"a particle stream differs from Filter after the first sequence"},
	{"TestResumedStreamEqualsUnbrokenStream/.*/oscillator/.*",
		"under a model that uses dt, Predict straight after LoadStream refuses uneven times: only a push tells the stream that they are allowed"},
	{"TestResumedStreamEqualsUnbrokenStream/lagged/Stream/autoregressive/loopy",
		"Smooth straight after LoadStream lacks the column converged, which the unbroken stream has"},
	{"TestCancellingStopsAStream/.*/(kalman|ekf|ukf|imm|rbpf)",
		"a short push to a Gaussian engine never looks at its context, even one that is already cancelled"},

	{"TestDecodeMaximisesTheSameUnknowns/Decode/number-parent-above-nothing/(kalman|ekf|ukf|imm|rbpf|particle)",
		"a missing observed number that only hidden nodes read is maximised, not summed out"},
	{"TestDecodeMaximisesTheSameUnknowns/Decode/switch-of-(reading|state)-above-nothing/(imm|rbpf)",
		"a missing observed discrete parent with no evidence below it is maximised, not summed out"},
	{"TestDecodeMaximisesTheSameUnknowns/Decode/(label-parent|switch-of-state)-above-nothing/particle",
		"Explain says that particle decodes a missing discrete parent of hidden nodes, and Decode then refuses"},

	{"TestAdviceIsTrue/Innovations/.*",
		"Innovations recommends engines that only filter, and they recommend kalman, ekf and ukf, whatever the model"},
	{"TestAdviceIsTrue/ForwardBackward/.*",
		"ForwardBackward recommends interface, whatever the model"},
	{"TestAdviceIsTrue/Fit/.*",
		"Fit says that no other engine can serve it where auto does, by maximising the score"},
	{"TestADiffuseStartIsNamedAsTheCause/Fit/.*",
		"Fit blames particle's lack of an E-step for a diffuse start"},
}

func skipKnownFault(t *testing.T, err error) {
	for _, known := range knownFaults {
		if regexp.MustCompile("^(" + known.subtests + ")$").MatchString(t.Name()) {
			t.Skipf("known fault: %s: %v", known.fault, err)
		}
	}
}
