"""Joins, reads and rewrites query trees. Every stage of every search does, so this is compiled."""

from findry.query import tree

cdef object And = tree.And, Or = tree.Or, Prefer = tree.Prefer, Boost = tree.Boost, Graded = tree.Graded
cdef object Word = tree.Word, Term = tree.Term, Wildcard = tree.Wildcard, Phrase = tree.Phrase
cdef double HEAVIEST = tree.HEAVIEST


cpdef any_of(queries):
    return joined(Or, queries)


cpdef all_of(queries):
    return joined(And, queries)


cdef joined(kind, queries):
    cdef list children = []
    for query in queries:
        if type(query) is kind:
            children.extend(query.children)
        else:
            children.append(query)
    return children[0] if len(children) == 1 else kind(tuple(children))


cpdef list scored_parts(query):
    """The words, wildcards and phrases that add to a score, in order, with their weights."""
    cdef list parts = []
    add_scored(query, 1, parts)
    return parts


cdef int add_scored(query, double weight, list parts) except -1:
    kind = type(query)
    if kind is Word or kind is Phrase or kind is Term or kind is Wildcard:
        parts.append((query, weight))
    elif kind is Or or kind is And:
        for child in <tuple?>query.children:
            add_scored(child, weight, parts)
    elif kind is Prefer:
        add_scored(query.required, weight, parts)
        add_scored(query.optional, weight, parts)
    elif kind is Boost:
        add_scored(query.child, min(weight * <double>query.weight, HEAVIEST), parts)
    elif kind is Graded and query.kind != "NOT":
        add_scored(query.child, weight, parts)
    return 0


cpdef dict scored_leaves(query):
    """Each distinct word and wildcard that adds to a score, in order, with its total weight."""
    cdef dict weights = {}
    cdef Py_ssize_t before
    for part, weight in scored_parts(query):
        for leaf in <tuple?>part.words if type(part) is Phrase else (part,):
            before = len(weights)
            earlier = weights.setdefault(leaf, weight)
            if len(weights) == before:
                weights[leaf] = earlier + weight
    return weights


cpdef list free_words(query):
    """The words that `replace_words` would rewrite."""
    return [part for part, _ in scored_parts(query) if type(part) is Word]


cpdef replace_words(query, replacement):
    """Rewrite the words that are neither in a phrase nor excluded."""
    kind = type(query)
    if kind is Word:
        return replacement(query)
    if kind is Or or kind is And:
        return kind(tuple([replace_words(child, replacement) for child in query.children]))
    if kind is Prefer:
        return Prefer(replace_words(query.required, replacement), replace_words(query.optional, replacement))
    if kind is Boost:
        return Boost(replace_words(query.child, replacement), query.weight)
    if kind is Graded and query.kind != "NOT":
        return Graded(replace_words(query.child, replacement), query.kind, query.label)
    return query


def broadened(query, extra):
    """Let `extra` stand in for the query's optional words. All that it requires still holds."""
    if is_optional(query):
        return any_of([query, extra])
    if isinstance(query, And):
        searched = [child for child in query.children if not only_restricts(child)]
        if len(searched) == 1 and is_optional(searched[0]):
            others = [child for child in query.children if child is not searched[0]]
            return And((any_of([searched[0], extra]), *others))
    return Prefer(query, extra)


cdef bint is_optional(query) except -1:
    if isinstance(query, Boost):
        return is_optional(query.child)
    if isinstance(query, Or):  # a phrase here is one reading of a compound
        words = [child for child in query.children if not isinstance(child, Phrase)]
        return bool(words) and all([is_optional(word) for word in words])
    return isinstance(query, (Word, Wildcard, Term)) and query.field is None


cdef bint only_restricts(query) except -1:
    return all([leaf.field for leaf in scored_leaves(query)])
