"""What a change to a DTD does to documents and to code."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from ...binding.project import Inputs
from ...dtd.schema import Fault
from ...runtime.base.errors import located
from .attributes import compare_attributes
from .changes import Comparison, Effect, Finding, Severity, Subject, on_documents
from .code import compare_code
from .elements import compare_elements, compare_roots
from .entities import compare_entities, compare_notations
from .evidence import Evidence
from .sides import bind_both
from .summaries import Declarations, described
from .surface import surface_of


def compare(old_inputs: Inputs, new_inputs: Inputs) -> Comparison:
    old, new, warnings = bind_both(old_inputs, new_inputs)
    known = {fault.message for fault in old.schema.faults}
    faults = [fault for fault in new.schema.faults if fault.message not in known]
    warnings += [fault.as_warning() for fault in faults if not fault.invalidates]
    evidence = Evidence(old, new)
    effects: defaultdict[Subject, list[Effect]] = defaultdict(list)
    for subject, effect in chain(
        _invalidating(faults),
        compare_roots(evidence),
        compare_elements(evidence),
        compare_attributes(evidence),
        compare_entities(evidence),
        compare_notations(evidence),
        compare_code(surface_of(old), surface_of(new)),
    ):
        effects[subject].append(effect)
    sides = Declarations(old), Declarations(new)
    changes = [described(subject, found, *sides) for subject, found in effects.items()]
    changes.sort(key=lambda change: not change.breaking)
    return Comparison(tuple(changes), tuple(warnings))


def _invalidating(faults: list[Fault]) -> Iterator[Finding]:
    """No document is valid under a DTD that is not valid itself."""
    for fault in faults:
        if fault.invalidates:
            message = located(fault.message, *fault.location)
            yield Subject("dtd"), on_documents(Severity.BREAKS, message)
