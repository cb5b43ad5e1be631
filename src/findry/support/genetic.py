"""A genetic algorithm (Holland 1975), for any kind of individual."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

Individual = TypeVar("Individual")  # any value that can be hashed

_ELITE, _TOURNAMENT, _CROSSOVER = 2, 3, 0.7


@dataclass
class Evolution(Generic[Individual]):
    """Selection by tournament, crossover, mutation and elitism. Each individual is scored once."""

    fitness: Callable[[Individual], float]
    crossed: Callable[[Individual, Individual], Individual]
    mutated: Callable[[Individual], Individual]
    generator: np.random.Generator
    scores: dict[Individual, float] = field(default_factory=dict)

    def generations(self, population: list[Individual]) -> Iterator[list[Individual]]:
        """Yield each generation, from the fittest down. Of equals, the elder comes first."""
        while True:
            for individual in population:
                if individual not in self.scores:
                    self.scores[individual] = self.fitness(individual)
            ranked = sorted(population, key=lambda individual: -self.scores[individual])
            yield ranked
            elite = list(dict.fromkeys(ranked))[:_ELITE]
            population = elite + [self._child(ranked) for _ in ranked[len(elite) :]]

    def best(self, population: list[Individual], generations: int) -> Individual:
        return next(islice(self.generations(population), generations, None))[0]

    def _child(self, ranked: list[Individual]) -> Individual:
        places = self.generator.integers(len(ranked), size=(2, _TOURNAMENT)).min(axis=1)
        mother, father = (ranked[place] for place in places)
        return self.mutated(
            self.crossed(mother, father) if self.generator.random() < _CROSSOVER else mother
        )
