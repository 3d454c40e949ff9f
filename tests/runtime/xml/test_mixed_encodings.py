"""A file of several documents is decoded as the first of them says."""

import io

import pytest


@pytest.mark.parametrize(
    ("first", "second"),
    [("UTF-8", "ISO-8859-1"), ("ISO-8859-1", "UTF-8"), ("cp1251", "koi8-r")],
)
def test_a_later_document_in_another_encoding_is_refused(manual, first, second):
    # Both texts are valid in both encodings, so only the labels tell that one is misread.
    data = b"".join(
        b'<?xml version="1.0" encoding="%b"?><book><title>\xc3\xa9</title></book>\n'
        % label.encode()
        for label in (first, second)
    )
    titles = manual.stream(io.BytesIO(data), manual.Title)
    assert next(titles).text == b"\xc3\xa9".decode(first)
    with pytest.raises(
        manual.XmlError, match=r":2:1: this document is in .*; split the file"
    ):
        next(titles)
