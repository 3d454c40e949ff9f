"""The jobs that are timed against lxml, and the files that each runs on."""

from functools import partial

import editing
import reading
from measure import Case, with_package

PROGRAMMES = "Programme", reading.programme_row, "programme", reading.lxml_programme_row
NOTES = "Note", reading.note_row, "note", reading.lxml_note_row
CHANGES = "TagChange", reading.change_row, "TagChange", reading.lxml_change_row


def streamed_rows(files, class_name, row, tag, lxml_row):
    ours = partial(reading.rows_by_stream, class_name, row)
    theirs = partial(reading.lxml_rows_by_stream, tag, lxml_row)
    return Case(files, ours, theirs, is_parallel=True)


def loaded_rows(files, class_name, row, tag, lxml_row):
    ours = partial(reading.rows_by_load, class_name, row)
    return Case(files, ours, partial(reading.lxml_rows_by_load, tag, lxml_row))


def saved(files, edit, lxml_edit):
    ours = partial(editing.edit_and_save, edit)
    theirs = partial(editing.lxml_edit_and_save, lxml_edit)
    return Case(files, ours, theirs, editing.canonical)


def halved(files, ours):
    comparable = editing.canonical_without_layout
    return Case(files, ours, editing.lxml_keep_half, comparable, is_parallel=True)


def stream(inputs):
    yield streamed_rows(inputs.listing(5), *PROGRAMMES)
    yield streamed_rows(inputs.compressed_listing(5), *PROGRAMMES)
    yield streamed_rows(inputs.score(5), *NOTES)
    yield streamed_rows(inputs.replays(), *CHANGES)


def rows(inputs):
    yield loaded_rows(inputs.listing(0.5), *PROGRAMMES)
    yield loaded_rows(inputs.listing(5), *PROGRAMMES)
    yield loaded_rows(inputs.score(5), *NOTES)
    yield loaded_rows(inputs.replays(), *CHANGES)


def plain_text(inputs):
    yield loaded_rows(inputs.score(5), *NOTES)
    plain = inputs.score_with_plain_text(5)
    yield loaded_rows(plain, "Note", reading.plain_note_row, *NOTES[2:])


def links(inputs):
    yield Case(inputs.articles(), reading.article_links, reading.lxml_article_links)
    yield Case(inputs.pages(), reading.page_links, reading.lxml_page_links)


def text(inputs):
    for files in (inputs.articles(), inputs.pages()):
        yield Case(files, reading.text, reading.lxml_text, reading.without_white_space)


def validate(inputs):
    for files in (
        inputs.listing(5),
        inputs.articles(),
        inputs.scores(),
        inputs.maps_by_published_dtd(),
    ):
        yield Case(files, reading.is_valid, partial(reading.lxml_is_valid, files.dtd))


def command(inputs):
    for files in (inputs.listing(5), inputs.score(5)):
        theirs = partial(reading.lxml_is_valid, files.dtd)
        yield Case(files, reading.is_valid_by_stream, theirs, is_parallel=True)


def threads(inputs):
    for case in (*links(inputs), loaded_rows(inputs.replays(), *CHANGES)):
        yield case._replace(is_parallel=True, threads=2)


def equal(inputs):
    for files in (inputs.listing(5), inputs.articles()):
        yield Case(files, reading.is_equal, reading.lxml_is_equal)


def deepcopy(inputs):
    for files in (inputs.listing(0.5), inputs.article(2)):
        yield Case(files, reading.copied, reading.lxml_copied, reading.count_elements)


def edit(inputs):
    yield saved(inputs.listing(5), editing.set_title, editing.lxml_set_title)
    yield saved(inputs.score(5), editing.set_part_name, editing.lxml_set_part_name)
    yield saved(inputs.maps(), editing.set_map_name, editing.lxml_set_map_name)


def edit_small(inputs):
    yield saved(inputs.small_listings(300), editing.set_title, editing.lxml_set_title)
    yield saved(
        inputs.small_scores(200), editing.set_part_name, editing.lxml_set_part_name
    )


def rewrite(inputs):
    for files in (inputs.listing(0.5), inputs.listing(5)):
        yield halved(files, editing.keep_half_by_rewrite)


def writer(inputs):
    yield halved(inputs.listing(5), editing.keep_half_by_writer)


def small(inputs):
    listings, scores = inputs.small_listings(2000), inputs.small_scores(2000)
    yield Case(listings, reading.first_title, reading.lxml_first_title)
    yield Case(scores, reading.first_part_name, reading.lxml_first_part_name)


def drift(inputs):
    yield loaded_rows(inputs.drifting_listing(2), *PROGRAMMES)
    replays = inputs.replays_by_published_dtd()
    yield loaded_rows(replays, *CHANGES[:3], reading.lxml_change_texts)


def start(inputs):
    for files in (inputs.small_listings(1), inputs.small_article()):
        five_times = files._replace(paths=files.paths * 5)
        yield Case(five_times, reading.new_process, reading.lxml_new_process)


def visit(inputs):
    for files in (inputs.replays(), inputs.maps()):
        yield Case(files, reading.read_values, reading.lxml_read_values)


def fields(inputs):
    for files in (inputs.articles(), inputs.pages()):
        yield Case(files, reading.read_values, reading.lxml_read_values_mixed)
    for files in (inputs.scores(), inputs.listing(5)):
        yield Case(files, reading.read_values, reading.lxml_read_values)


def pool(inputs):
    files = inputs.listing(5)
    alone = partial(with_package, files.package, reading.in_one_process)
    yield Case(files, reading.in_pool, alone, is_parallel=True)


# The name on the command line: the title, and a function that gives the cases.
JOBS = {
    "stream": ("A few fields of each record to rows, by `stream`", stream),
    "rows": ("The same by `load`", rows),
    "plain-text": ("The same without and with the setting `plain-text`", plain_text),
    "links": ("All links", links),
    "text": ("All text", text),
    "validate": ("`load` and `validate`", validate),
    "command": ("What the `validate` command does with one file", command),
    "threads": (
        "Links or rows from many files, in two threads of the caller's",
        threads,
    ),
    "equal": ("Two loads and `==`, against two parses and c14n", equal),
    "deepcopy": ("`deepcopy` of a document that was all read, and edited", deepcopy),
    "edit": ("Edit one value and save", edit),
    "edit-small": ("The same in small files", edit_small),
    "rewrite": ("Keep half the records, by `rewrite`", rewrite),
    "writer": ("The same by `stream` and `writer`", writer),
    "small": ("One value from each of 2,000 small files", small),
    "drift": ("Rows from files that do not follow their DTD", drift),
    "start": ("A new process: import, and load one small file", start),
    "visit": ("Visit every element", visit),
    "fields": ("Read every attribute and text", fields),
    "pool": ("`Pool.imap` over `stream`, against one process", pool),
}


def in_articles(make_case, ours, theirs):
    """A function that gives a job's cases: an article, and one ten times its size."""
    return lambda inputs: (
        make_case(inputs.article(megabytes), ours, theirs) for megabytes in (0.2, 2)
    )


ARTICLE_JOBS = {
    "find": (
        "`find` the first book that is cited",
        in_articles(Case, editing.find, editing.lxml_find),
    ),
    "ancestor": (
        "The `ancestor` section of each cross-reference",
        in_articles(Case, editing.ancestor, editing.lxml_ancestor),
    ),
    "next": (
        "The `next` sibling of each title",
        in_articles(Case, editing.sibling, editing.lxml_sibling),
    ),
    "unwrap": (
        "`unwrap` each italic, and save",
        in_articles(saved, editing.unwrap, editing.lxml_unwrap),
    ),
    "retag": (
        "`retag` each italic, and save",
        in_articles(saved, editing.retag, editing.lxml_retag),
    ),
    "wrap": (
        "`wrap` each italic, and save",
        in_articles(saved, editing.wrap, editing.lxml_wrap),
    ),
    "insert": (
        "`insert_after` each italic, and save",
        in_articles(saved, editing.insert, editing.lxml_insert),
    ),
    "replace": (
        "`replace` each link, and save",
        in_articles(saved, editing.replace, editing.lxml_replace),
    ),
    "wrap-text": (
        "`wrap_text` around a term, and save",
        in_articles(saved, editing.wrap_text, editing.lxml_wrap_text),
    ),
}
