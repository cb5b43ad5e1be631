"""Turns a query tree into what the other kernels run: clauses that score, and a condition to meet."""

cimport cython
from libc.stdint cimport int64_t

from findry.backends.segment.kernels._match cimport Kind
from findry.backends.segment.kernels._stream cimport MAX_WORDS
from findry.query._walks cimport scored_leaves

from findry.errors import QueryError
from findry.query import tree

cdef object Word = tree.Word, Term = tree.Term, Wildcard = tree.Wildcard, Phrase = tree.Phrase, Listed = tree.Listed
cdef object And = tree.And, Or = tree.Or, Not = tree.Not, Prefer = tree.Prefer, Boost = tree.Boost
cdef tuple TESTS = (tree.Equals, tree.Range, tree.Exists)
cdef object ALL = <int>Kind.ALL, ANY = <int>Kind.ANY, NOT = <int>Kind.NOT, PHRASE = <int>Kind.PHRASE


@cython.final
@cython.no_gc
cdef class Plan:
    """What a search for the top k needs of a query."""


@cython.final
@cython.no_gc
cdef class Scored:
    """A leaf that adds to a score, with the clauses by which it does."""


cdef class PlannerBase:
    """Plans one query. A subclass gives `resolve_wildcard`, and the conditions `tested` and `listed`."""

    cdef Lexicon lexicon

    def __init__(self, Lexicon lexicon not None):
        self.lexicon = lexicon

    cpdef ResolvedWord resolve(self, leaf):
        return self.resolve_wildcard(leaf) if type(leaf) is Wildcard else self.lexicon.resolve(leaf)

    cpdef list scored(self, dict weights, int64_t only_stops_in=-1):
        """The leaves that score, which leaves out stop words unless there is nothing else."""
        cdef list found = [], scoring = []
        cdef Scored word
        for leaf, weight in weights.items():
            word = Scored.__new__(Scored)
            word.leaf, word.weight, word.resolved = leaf, weight, self.resolve(leaf)
            only_stops_in &= word.resolved.stop_in
            found.append(word)
        for word in found:
            word.clauses = self.lexicon.scoring(word.leaf, word.resolved, only_stops_in)
            if word.clauses:
                scoring.append(word)
        return scoring

    def plan(self, query):
        """Posting lists lead the search wherever they can. What they guarantee isn't checked again."""
        cdef Plan plan = Plan.__new__(Plan)
        cdef list scored = self.scored(scored_leaves(query)), conjuncts = [], rest = []
        cdef dict weights = {}, required = {}
        cdef Scored word
        for word in scored:
            for clause in word.clauses:
                weights[clause] = weights.get(clause, 0.0) + word.weight
        add_conjuncts(query, conjuncts)
        for conjunct in conjuncts:
            if type(conjunct) is Phrase:
                clauses = [self.resolve(leaf).clause for leaf in conjunct.words]
                required.update(dict.fromkeys(clauses))
                if len(clauses) > 1:
                    rest.append(phrase(clauses, conjunct.slop, False))
            elif conjunct is not query and (type(conjunct) is Word or type(conjunct) is Term):
                required[self.resolve(conjunct).clause] = None
            elif not (conjunct is query and is_any_word(query)):
                rest.append(self.condition(conjunct))
        plan.required = [(clause, weights.pop(clause, 0.0)) for clause in required]
        plan.optional = list(weights.items())
        plan.is_led = bool(required or (conjuncts and not rest)) or self.is_led_by_words(
            query, {word.leaf for word in scored if not word.resolved.stop_in}
        )
        plan.condition = None if plan.is_led and not rest else joined(ALL, rest)
        return plan

    cpdef condition(self, query):
        """A query as `_match` reads it."""
        kind = type(query)
        if kind is Word or kind is Term:
            return self.resolve(query).clause
        if kind is Or:
            return self.any_of([unboosted(child) for child in query.children])
        if kind is And:
            return joined(ALL, [self.condition(child) for child in query.children])
        if kind is Phrase:
            clauses = [self.resolve(word).clause for word in query.words]
            return phrase(clauses, query.slop, True) if len(clauses) > 1 else clauses[0]
        if kind is Wildcard:
            return PHRASE, [self.resolve(query).clause], -1
        if kind is Not:
            return NOT, self.condition(query.child)
        if kind is Prefer or kind is Boost:
            return self.condition(query.required if kind is Prefer else query.child)
        if kind is Listed:
            return self.listed(query)
        if kind not in TESTS:
            raise QueryError("Only the fuzzy stage reads hedges and a soft NOT. Put it first.")
        return self.tested([query])

    cdef any_of(self, list children):
        cdef dict words = {}, tests = {}
        cdef list others = [], conditions = []
        cdef bint has_other_words = False
        for child in children:
            if type(child) is Word:
                words[child] = 1.0
            elif type(child) in TESTS:
                tests.setdefault(child.field, []).append(child)
            else:
                others.append(self.condition(child))
                has_other_words |= type(child) is not Listed
        for word in self.scored(words, 0 if has_other_words else -1):
            conditions += (<Scored>word).clauses
        return joined(ANY, conditions + others + [self.tested(alike) for alike in tests.values()])

    cdef bint is_led_by_words(self, query, set scoring) except -1:
        """Whether every match holds a word that scores, and no required part is a better lead."""
        kind = type(query)
        if kind is Word or kind is Wildcard or kind is Term:
            return query in scoring
        if kind is Phrase:
            return not scoring.isdisjoint(query.words)
        if kind is Boost or kind is Prefer:
            return self.is_led_by_words(query.child if kind is Boost else query.required, scoring)
        if kind is Or:
            parts = [child for child in query.children if not self.is_stop_word(unboosted(child))]
            return bool(parts) and all([self.is_led_by_words(part, scoring) for part in parts])
        if kind is And:
            parts = [child for child in query.children if type(child) is not Not and type(child) not in TESTS]
            return len(parts) == 1 and self.is_led_by_words(parts[0], scoring)
        return False

    cdef bint is_stop_word(self, query) except -1:
        """Whether a child of an `Or` is a stop word, and so matches nothing there."""
        return type(query) is Word and not self.lexicon.scoring(query, self.resolve(query), 0)


cdef int add_conjuncts(query, list conjuncts) except -1:
    """Gather the parts of a query that every match has to match."""
    if type(query) is And:
        for child in query.children:
            add_conjuncts(child, conjuncts)
    elif type(query) is Prefer:
        add_conjuncts(query.required, conjuncts)
    elif type(query) is Boost and not is_any_word(query):
        add_conjuncts(query.child, conjuncts)
    else:
        conjuncts.append(query)
    return 0


cdef phrase(list clauses, slop, bint checks_lists):
    """A phrase's condition. A long one is checked as overlapping stretches."""
    cdef Py_ssize_t step = MAX_WORDS // 2, start
    cdef dict stretches = {
        tuple(clauses[start : start + 2 * step]): None for start in range(0, max(len(clauses) - step, 1), step)
    }
    return joined(ALL, [
        (PHRASE, stretch, -1 if slop is None else slop, list(dict.fromkeys(stretch)) if checks_lists else [])
        for stretch in stretches
    ])


cdef inline joined(kind, list conditions):
    return conditions[0] if len(conditions) == 1 else (kind, conditions)


cdef unboosted(query):
    while type(query) is Boost:
        query = query.child
    return query


cdef bint is_any_word(query) except -1:
    query = unboosted(query)
    if type(query) is not Or:
        return type(query) is Word or type(query) is Term
    for child in query.children:
        if not is_any_word(child):
            return False
    return True
