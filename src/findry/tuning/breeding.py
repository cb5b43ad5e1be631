"""The genetic algorithm over pipelines: one population for each fold, blind to that fold."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from findry.ranking.pipeline import Pipeline
from findry.support.arrays import Mask
from findry.support.genetic import Evolution
from findry.tuning.genome import Genome, SearchSpace, distance
from findry.tuning.trial import Trial

_POPULATION, _PATIENCE = 14, 12  # generations with no gain
_CAUTION = 0.03  # over the root of the number of queries: what each change has to earn


class OutOfTime(Exception):
    pass


def bred(
    trial: Trial,
    space: SearchSpace,
    starts: list[Pipeline],
    generator: np.random.Generator,
    tick: Callable[[], None],
) -> list[Pipeline]:
    """Breed pipelines, and return each fold's fittest.

    Changes are counted from the first start, and `tick` may raise.
    """
    anchor, *others = map(space.genome_of, starts)

    def evolution(seen: Mask) -> Evolution[Genome]:
        def fitness(genome: Genome) -> float:
            if genome != anchor:
                tick()
            mean = trial.scores(space.pipeline_of(genome))[seen].mean()
            return float(mean - _CAUTION / np.sqrt(seen.sum()) * distance(genome, anchor))

        return Evolution(fitness, space.crossed, space.mutated, generator)

    first = list(dict.fromkeys([anchor, *others, *space.neighbours(anchor)]))
    first += [space.mutated(anchor) for _ in range(_POPULATION - len(first))]
    islands = [evolution(~held_out) for held_out in trial.held_out]
    for island in islands:
        island.scores[anchor] = island.fitness(anchor)
    with suppress(OutOfTime):
        leaders = []
        for generation in zip(*(island.generations(first) for island in islands), strict=True):
            leaders.append([ranked[0] for ranked in generation])
            if leaders[-1] in leaders[:-_PATIENCE]:
                break
    return [
        space.pipeline_of(max(island.scores, key=island.scores.__getitem__)) for island in islands
    ]
