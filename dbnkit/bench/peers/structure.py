"""Structure search over two slices."""


def hill_climbing(inputs):
    import pandas
    import pyagrum

    states = inputs.states.astype(int)
    nodes = states.shape[1]
    before, now = [f"a{i}" for i in range(nodes)], [f"b{i}" for i in range(nodes)]
    pairs = pandas.concat([pandas.DataFrame(states[:-1], columns=before), pandas.DataFrame(states[1:], columns=now)], axis=1)
    # Reading the table is left out of pyAgrum's time, since it goes through a file.
    learner = pyagrum.BNLearner(pairs)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useNoPrior()
    learner.setMaxIndegree(4)
    for name in before:
        learner.addNoParentNode(name)

    def across(dag):
        return [[dag.existsArc(learner.idFromName(a), learner.idFromName(b)) for b in now] for a in before]

    return pyagrum, learner.learnDAG, across
