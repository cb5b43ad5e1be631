"""Checks a document, and flattens it into the texts, values and audience that are indexed."""

cimport cython
from libc.math cimport isfinite, isnan

from operator import itemgetter

from findry.document import files, model
from findry.document.access import groups_in, narrower
from findry.document.codec import MAX_BYTES, is_missing, plain
from findry.errors import DocumentError, LimitError
from findry.support.json_bytes import dump_json

cdef Py_ssize_t MAX_SIZE = MAX_BYTES, HUGE_SIZE = 4 * 2**20  # characters
cdef Py_ssize_t MAX_ID_LENGTH = model.MAX_ID_LENGTH, MAX_VALUE_LENGTH = model.MAX_VALUE_LENGTH
cdef frozenset UNSEARCHED = frozenset(
    {"id", "_id", "url", "lang", "date", "links", "access", "folder", "file_type", model.DUPLICATE_FIELD}
)
TOO_LARGE = f"the document is over {MAX_BYTES >> 20} MiB. Split it into parts."


@cython.final
@cython.no_gc
cdef class Contents:
    """A document's fields, flattened. A nested field has a dotted name, such as `author.name`."""

    def __init__(self, list texts not None):
        self.texts, self.values, self.sections, self.aliases = texts, [], (), {}

    def value(self, str field):
        """A field's first value, or None."""
        for name, value in self.values:
            if name == field:
                return value


@cython.final
@cython.no_gc
cdef class Record:
    """A checked document, ready for a writer."""


@cython.final
cdef class Layout:
    """The roles of a document's fields, which are the same for all with the same names in the same order."""

    cdef readonly tuple id_names
    cdef tuple fields  # each name but an id's, and the field that it is indexed as
    cdef dict aliases
    cdef str id_name
    cdef frozenset unsearched  # by the index's settings

    def __init__(self, tuple id_names, tuple fields, dict aliases, str id_name, frozenset unsearched):
        self.id_names, self.fields, self.aliases, self.id_name = id_names, fields, aliases, id_name
        self.unsearched = unsearched

    def record(self, dict document not None, origin, id, bytes header=b""):
        cdef Record record = Record.__new__(Record)
        record.contents, record.origin = self.contents(document), origin
        if origin and "file_type" not in document:
            text, values = files.record_facts(origin, "folder" in document)
            record.contents.values.extend(values)
            if text:  # it comes last, so that the texts before it are those of `contents`
                record.contents.texts.append((model.PLACE_FIELD, text))
        record.id, record.stored = id or self.id_of(document), header + encode(document)
        # Each text may bring a new field, and a batch mustn't overrun a segment's room for those.
        record.size = len(record.stored) + 64 * len(record.contents.texts)
        return record

    cpdef str id_of(self, document):
        for name in self.id_names:
            if type(id := document[name]) is str or not is_missing(id):
                return checked_id(id)
        raise DocumentError(f'the document has no id. Give it a field "{self.id_name}".')

    cpdef Contents contents(self, document):
        cdef Contents found = Contents.__new__(Contents)
        cdef list texts = [], values = []
        cdef bint is_file = "ext" in document and files.is_file(document)
        found.texts, found.values, found.sections, found.aliases = texts, values, (), self.aliases
        for name, field in self.fields:
            value = document[name]
            if type(value) is not str and field in ("access", "sections") and hasattr(value, "tolist"):
                value = value.tolist()  # as pandas reads a list, and as it will be read once stored
            if field == "sections" and (sections := sections_in(value)):
                found.sections = sections
                texts += [(model.HEADING_FIELD, section.heading) for section in sections if section.heading]
            elif field == "lang" and isinstance(value, str):
                found.language = value.strip() or None
            elif is_file and field in files.UNSEARCHED_FILE_FIELDS:
                flatten(field, value, [], values, 1, self.unsearched)
            elif not (is_file and field == model.BLOCKS_FIELD):
                if field == "access":
                    found.groups = narrower(found.groups, groups_in(value))
                flatten(field, value, texts, values, 1, self.unsearched)
        for name in self.aliases:  # each can still be filtered by its own name
            flatten(name, document[name], [], values, 1, self.unsearched)
        if is_file:
            texts += files.file_texts(document)
            values += files.file_values(document, has_date="date" in [pair[0] for pair in values])
        if len(texts) > 1 or values or found.sections:
            texts.sort(key=itemgetter(0))
            if len(texts) + len(values) + len(found.sections) > 2 * model.MAX_VALUES:
                raise LimitError(f"the document has more than {model.MAX_VALUES:,} values.")
            if len(texts) > model.MAX_FIELDS and len(dict(texts)) > model.MAX_FIELDS:
                raise LimitError(f"the document has more than {model.MAX_FIELDS:,} text fields.")
        return found


cpdef str checked_id(value):
    """An id as the string that it stands for."""
    if isinstance(value, str):
        if 0 < len(value) <= MAX_ID_LENGTH:
            return value if type(value) is str else str.__str__(value)
        raise DocumentError(f"an id has 1 to {MAX_ID_LENGTH:,} characters, not {len(value):,}.")
    if hasattr(value, "__index__") and not isinstance(value, bool):
        return str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:  # as pandas has 17
        return str(int(value))
    if isinstance(value, dict) and value.keys() == {"$oid"}:  # as MongoDB exports one
        return checked_id(value["$oid"])
    if type(value).__name__ in ("UUID", "Decimal"):
        return checked_id(plain(value))
    raise DocumentError(f"an id is a string, an integer or a UUID, not {value!r:.60}.")


cpdef checked_name(name):
    if not isinstance(name, str) or "\0" in name:
        raise DocumentError(f"a field's name is a string with no zero byte, not {name!r:.60}.")
    return name


cdef int flatten(field, value, list texts, list values, int depth, frozenset unsearched) except -1:
    cdef Py_ssize_t longest
    if unsearched and field in unsearched:
        texts = []
    if isinstance(value, str):
        if field in UNSEARCHED:
            longest = MAX_ID_LENGTH
        else:
            texts.append((field, value if type(value) is str else str.__str__(value)))
            longest = 0 if field == "text" else MAX_VALUE_LENGTH
        if 0 < len(value) <= longest:
            values.append((field, value))
    elif isinstance(value, (int, float)):
        if isinstance(value, float) and not isfinite(value):
            if isnan(value):  # a missing value, which is stored as null
                return 0
            raise DocumentError(f'field "{field}" is {value}, which JSON lacks. Use None for it.')
        values.append((field, value))
    elif value is None:
        pass
    elif depth >= model.MAX_NESTING:
        raise LimitError(f'field "{field:.60}" is nested more than {model.MAX_NESTING} deep.')
    elif isinstance(value, dict):
        for name, item in value.items():
            flatten(f"{field}.{checked_name(name)}", item, texts, values, depth + 1, unsearched)
    elif isinstance(value, (list, tuple)):
        for item in () if is_vector(value) else value:
            flatten(field, item, texts, values, depth + 1, unsearched)
    else:
        try:
            counterpart = plain(value)
        except DocumentError as error:
            raise DocumentError(f'field "{field}": {error}') from None
        flatten(field, counterpart, texts, values, depth + 1, unsearched)
    return 0


cdef bint is_vector(items) except -1:
    cdef bint has_floats = False
    if len(items) <= model.MAX_FLOAT_LIST_LENGTH:
        return False
    for item in items:
        if isinstance(item, float) and isfinite(item):
            has_floats = True
        elif type(item) is not int:
            return False
    return has_floats


cdef list sections_in(value):
    """The sections, or none if the field is just a namesake with another shape."""
    cdef list sections = []
    names, Section = set(model.Section._fields), model.Section
    for item in value if isinstance(value, list) else ():
        if not isinstance(item, dict) or not names.issuperset(item):
            return []
        start, heading, anchor, page = item.get("start"), item.get("heading"), item.get("anchor"), item.get("page")
        if not (
            type(start) is int and 0 <= start <= MAX_SIZE and (page is None or isinstance(page, int))
            and (heading is None or isinstance(heading, str)) and (anchor is None or isinstance(anchor, str))
        ):
            return []
        sections.append(Section(start, heading, anchor, page))
    return sorted(sections, key=itemgetter(0))


cdef bytes encode(dict document):
    cdef Py_ssize_t size = characters_in(document, MAX_SIZE)
    cdef bytes stored
    if size > MAX_SIZE:
        raise LimitError(TOO_LARGE)
    try:
        stored = dump_json(document, plain, size >= HUGE_SIZE, "strict")
    except UnicodeEncodeError as error:
        raise DocumentError(f"{ascii(error.object[error.start])} is half of a character. Repair the text.") from None
    except ValueError as error:
        raise DocumentError(f"the document isn't JSON: {error}") from None
    if len(stored) > MAX_SIZE:
        raise LimitError(TOO_LARGE)
    return stored


cdef Py_ssize_t characters_in(value, Py_ssize_t limit, int depth=0) except -1:
    """The length of all the strings in a value, counted until it passes a limit."""
    cdef Py_ssize_t size = 0
    if isinstance(value, str):
        return len(value)
    if isinstance(value, (dict, list, tuple)) and depth < 256:  # past which it can't be encoded anyway
        for item in value.values() if isinstance(value, dict) else value:
            size += characters_in(item, limit - size, depth + 1)
            if size > limit:
                break
    return size
