"""`dtdbind diff`: what a change to a DTD does to existing documents and code.

`elements`, `attributes` and `entities` find the effects on documents, and prove each
break with an example from `dtd_pair`. `settings` finds those of the settings and rules,
and `api` the effects on code. `report` puts them into words.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from ...binding.project import Inputs
from ...dtd.schema import Fault
from ...generate.api import definitions_of
from ...runtime.base.errors import located
from .api import PublicApi, compare_code
from .attributes import compare_attributes
from .both_bindings import bind_both, code_of_both
from .changes import Comparison, Effect, Finding, Severity, Subject, on_documents
from .dtd_pair import DtdPair
from .elements import compare_elements, compare_roots
from .entities import compare_entities, compare_notations
from .report import Declarations, describe_change
from .settings import compare_rules, compare_settings


def compare(old_inputs: Inputs, new_inputs: Inputs) -> Comparison:
    old, new, warnings = bind_both(old_inputs, new_inputs)
    known = {fault.message for fault in old.schema.faults}
    faults = [fault for fault in new.schema.faults if fault.message not in known]
    warnings += [fault.as_warning() for fault in faults if not fault.invalidates]
    dtds = DtdPair(old, new)
    old_code, new_code = code_of_both(old, new, warnings)
    effects: defaultdict[Subject, list[Effect]] = defaultdict(list)
    for subject, effect in chain(
        _invalid_dtd_findings(faults),
        compare_roots(dtds),
        compare_elements(dtds),
        compare_attributes(dtds),
        compare_entities(dtds),
        compare_notations(dtds),
        compare_settings(old, new),
        compare_rules(old_code, new_code),
        compare_code(
            PublicApi(definitions_of(old, old_code)),
            PublicApi(definitions_of(new, new_code)),
        ),
    ):
        effects[subject].append(effect)
    sides = Declarations(old), Declarations(new)
    changes = [
        describe_change(subject, found, *sides) for subject, found in effects.items()
    ]
    changes.sort(key=lambda change: not change.breaking)
    return Comparison(tuple(changes), tuple(warnings))


def _invalid_dtd_findings(faults: list[Fault]) -> Iterator[Finding]:
    """If the new DTD itself breaks a validity constraint, no document is valid under it."""
    for fault in faults:
        if fault.invalidates:
            message = located(fault.message, *fault.location)
            yield Subject("dtd"), on_documents(Severity.BREAKS, message)
