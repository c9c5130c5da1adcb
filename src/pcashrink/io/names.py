"""What the name of a column says about it."""

import re

ROW_NAMES = "Unnamed: 0"  # what pandas calls a first column that has no name
INDEX_NAME = re.compile(rf"(?i){ROW_NAMES}.*|__index_level_\d+__")
ID_NAME = re.compile(rf"(?i:(^|[\W_])(id|uuid|identifier)($|[\W_])|^{ROW_NAMES})|[a-z](Id|ID)$")
_NUMBERED = r"[\W_]*(?:no|nr|num|number|id|code|key|names?)?[.#]?"
COUNTER_NAME = re.compile(rf"(?i)(#|no|nr|idx|index|row|obs|case|sample|record|serial){_NUMBERED}")
NUMBERED_NAME = re.compile(r"(?i:[\W_](no|nr|num|number|key)\.?$)|[a-z](No|Nr|Num|Number|Key)$")
SUBJECT_NAME = re.compile(
    r"(?i)(u?subj(ect)?|patient|participant|person|individual|respondent|volunteer|donor|speaker"
    rf"|user|customer|animal|mouse|specimen){_NUMBERED}|(p|pt|u|s)id"
)
KEY_NAME = re.compile(r"(?i)(|doc|document|corpus|passage|query|[dpq])[\W_]?(id|no)s?")
FAINT_NAME = re.compile(r"(?i)^id|(id|no|nr|code|number)$")  # such as patid, but also fluid
NO_NAME = re.compile(r"column_\d+|[inNtX]")  # says nothing of what is measured
YEAR_NAME = re.compile(r"(?i)year|yr|jahr|jaar|an(n[eéo]|o)|año|season|^column_\d")


def is_id_name(name: str) -> bool:
    return bool(ID_NAME.search(name) or SUBJECT_NAME.fullmatch(name) or INDEX_NAME.fullmatch(name))


def is_key_name(name: str) -> bool:
    """Whether relevance judgments may refer to this column. A saved index only numbers rows."""
    return bool(is_id_name(name) or KEY_NAME.fullmatch(name)) and not INDEX_NAME.fullmatch(name)


def names_a_unit(name: str) -> bool:
    """Whether the name speaks of an identifier, a subject or a case."""
    return bool(is_id_name(name) or COUNTER_NAME.fullmatch(name) or NUMBERED_NAME.search(name))


def hints_at_id(name: str) -> bool:
    return names_a_unit(name) or bool(FAINT_NAME.search(name))
