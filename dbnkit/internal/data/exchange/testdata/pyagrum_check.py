"""Checks two-slice BIF against pyAgrum. Run it in this folder.

It makes pyagrum.bif, a random network written by pyAgrum, and loads written.bif,
which dbnkit wrote from that. Both must give the same posteriors when pyAgrum
unrolls them; those go to pyagrum.csv, which the Go tests compare with.
"""

import os

import pyagrum as gum
from pyagrum.lib.dynamicBN import is2TBN, unroll2TBN

gum.initRandom(7)
made = gum.fastBN(
    "wear0{low|mid|high}->alarm0{off|on};load0[2]->wear0;load0->loadt[2];wear0->weart{low|mid|high};"
    "loadt->weart;load0->weart;site{north|south}->weart;weart->alarmt{off|on};site->alarmt"
)
made.saveBIF("pyagrum.bif")
ALARMS = ["on", "off", "off", "on"]


def posteriors(network):
    assert is2TBN(network)[0]
    engine = gum.LazyPropagation(unroll2TBN(network, len(ALARMS)))
    engine.setEvidence({f"alarm{t}": label for t, label in enumerate(ALARMS)})
    return [[p for name in (f"wear{t}", f"load{t}", "site") for p in engine.posterior(name).tolist()] for t in range(len(ALARMS))]


expected = posteriors(made)
with open("pyagrum.csv", "w") as out:
    print("alarm,wear=low,wear=mid,wear=high,load=0,load=1,site=north,site=south", file=out)
    for label, row in zip(ALARMS, expected):
        print(label, *row, sep=",", file=out)

if os.path.exists("written.bif"):
    got = posteriors(gum.loadBN("written.bif"))
    gap = max(abs(a - b) for x, y in zip(got, expected) for a, b in zip(x, y))
    assert gap < 1e-6, gap  # pyAgrum reads BIF in single precision
    print("pyAgrum", gum.__version__, "reads written.bif; largest difference", gap)
