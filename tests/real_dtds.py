"""The real DTDs in the shared folder, as test parameters."""

import json

import pytest

import support


def real_dtds():
    """The entry file of each, or one parameter that is skipped with the reason."""
    if support.SHARED is None:
        return support.shared("")
    families = sorted(support.SHARED.glob("families/*/family.json"))
    paths = [each.parent / json.loads(each.read_text())["dtd"] for each in families]
    paths += sorted(support.SHARED.glob("hard-dtds/*/*.dtd"))
    return [pytest.param(path, id=path.stem) for path in paths]
