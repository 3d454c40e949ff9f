"""A save does not overwrite what something else has written since the file was read."""

import copy
import gzip
import io
import os
import pickle
import struct

import pytest

from dtdbind.runtime.base.files import Replacement
from dtdbind_formats import hsreplay, triplea
from support import SAMPLES

MAP = (SAMPLES / "map.xml").read_bytes()
THEIRS = MAP.replace(b"Two Shores", b"Six Shores")  # of the same size


@pytest.fixture
def path(tmp_path):
    (tmp_path / "map.xml").write_bytes(MAP)
    return tmp_path / "map.xml"


def edited(source):
    document = triplea.load(source)
    document.root.info.version = "2"
    return document


def refuses(document, path):
    before = path.read_bytes()
    with pytest.raises(triplea.XmlError, match=r"has changed since.*overwrite=True"):
        document.save(path)
    return path.read_bytes() == before


def test_a_changed_file_is_refused_whatever_its_size_and_time(path):
    document, before = edited(path), path.stat()
    path.write_bytes(THEIRS)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert refuses(document, path)
    with pytest.raises(triplea.XmlError, match="has changed"):
        document.save(path, check=False)


def test_overwrite_insists_once(path):
    document = edited(path)
    path.write_bytes(THEIRS)
    document.save(path, overwrite=True)
    assert path.read_bytes() == document.to_bytes()
    path.write_bytes(THEIRS)
    assert refuses(document, path)


def test_a_documents_own_saves_never_count(path):
    document = edited(path)
    for version, target in enumerate([path, path.with_name("b.xml"), path, path]):
        document.root.info.version = str(version)
        document.save(target)
    assert triplea.load(path).root.info.version == "3"


def test_a_save_through_an_open_file_is_the_documents_own_too(path):
    document = edited(path)
    with path.open("wb") as file:
        document.save(file)
    document.root.info.version = "3"
    document.save(path)
    assert triplea.load(path).root.info.version == "3"


def test_a_file_that_was_put_back_as_it_was_read_has_changed_too(path):
    document = edited(path)
    document.save(path)
    path.write_bytes(MAP)
    assert refuses(document, path)


@pytest.mark.parametrize("happening", [os.remove, os.utime])
def test_a_file_that_was_only_touched_or_deleted_is_written(path, happening):
    document = edited(path)
    happening(path)
    document.save(path)
    assert path.read_bytes() == document.to_bytes()


def test_any_name_for_the_file_counts(path, monkeypatch):
    (link := path.with_name("link.xml")).symlink_to(path)
    (folder := path.with_name("folder")).symlink_to(path.parent)
    monkeypatch.chdir(path.parent)
    with path.open("rb") as file:
        documents = [*map(edited, [path, link, "map.xml", file])]
    monkeypatch.chdir(SAMPLES)
    path.write_bytes(THEIRS)
    for document in documents:
        assert all(refuses(document, name) for name in (path, link, folder / "map.xml"))


def test_a_file_that_was_never_read_is_overwritten(path):
    (other := path.with_name("other.xml")).write_bytes(THEIRS)
    edited(path).save(other)
    triplea.loads(MAP).save(path)
    assert (b'version="2"' in other.read_bytes(), path.read_bytes()) == (True, MAP)


def test_a_compressed_file_is_judged_by_what_it_holds(tmp_path):
    (path := tmp_path / "map.xml.gz").write_bytes(gzip.compress(MAP, 9))
    document = edited(path)
    path.write_bytes(gzip.compress(MAP, 1))
    document.save(path)
    for data in (gzip.compress(THEIRS), b"not gzip"):
        path.write_bytes(data)
        assert refuses(document, path)


@pytest.mark.parametrize(
    "twin_of", [copy.copy, copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d))]
)
def test_a_copy_knows_the_saves_before_it_and_not_those_after(path, twin_of):
    document = edited(path)
    document.save(path)
    twin = twin_of(document)
    twin.root.info.version = "3"
    twin.save(path)
    assert refuses(document, path)


def test_a_document_is_saved_to_a_binary_file_only_if_it_is_sound(path):
    document, file = edited(path), io.BytesIO()
    document.save(file)
    assert file.getvalue() == document.to_bytes()
    document.root.map.connections[0].t1 = "Nowhere"
    with pytest.raises(triplea.XmlError, match="1 problem"):
        document.save(file := io.BytesIO())
    assert file.getvalue() == b""
    with pytest.raises(triplea.XmlError, match='mode "wb"'):
        edited(path).save(io.StringIO())


def test_a_save_through_a_link_keeps_the_link_and_the_permissions(path):
    path.chmod(0o640)
    (link := path.with_name("link.xml")).symlink_to(path.name)
    (document := edited(link)).save(link)
    assert link.is_symlink()
    assert path.read_bytes() == document.to_bytes()
    assert path.stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(path.parent)) == ["link.xml", "map.xml"]


def test_a_relative_path_outlasts_a_change_of_folder(tmp_path, monkeypatch):
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path)
    with hsreplay.writer("out.xml", hsreplay.HSReplay(), check=False):
        monkeypatch.chdir("other")
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["other", "out.xml"]


def test_a_path_through_a_link_and_back_up_is_the_file_that_it_reaches(path):
    (inner := path.with_name("inner")).mkdir()
    (inner / "link").symlink_to(inner)
    document = edited(roundabout := inner / "link" / ".." / "map.xml")
    path.write_bytes(THEIRS)
    assert refuses(document, roundabout)


ACL = "system.posix_acl_access"
# As `setfacl` stores user::rw user:12345:rw group::- mask::rw other::-
ONE_USER = struct.pack(
    "<I" + "HHi" * 5, 2, 1, 6, -1, 2, 6, 12345, 4, 0, -1, 16, 6, -1, 32, 0, -1
)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except (OSError, AttributeError):
        pytest.skip(f"this file system has no {name}")


@pytest.mark.parametrize(("name", "value"), [(ACL, ONE_USER), ("user.from", b"us")])
def test_a_save_keeps_extended_attributes(path, name, value):
    set_attribute(path, name, value)
    mode = path.stat().st_mode
    edited(path).save(path)
    assert (os.getxattr(path, name), path.stat().st_mode) == (value, mode)


def test_a_save_does_not_give_a_file_the_acl_of_its_folder(path):
    set_attribute(path.parent, "system.posix_acl_default", ONE_USER)
    edited(path).save(path)
    assert ACL not in os.listxattr(path)


@pytest.mark.skipif(not hasattr(os, "getuid") or os.getuid(), reason="needs root")
@pytest.mark.parametrize(("is_member", "mode"), [(True, 0o664), (False, 0o644)])
def test_a_saver_who_is_not_the_owner_keeps_the_group_or_gives_no_more_access(
    path, monkeypatch, is_member, mode
):
    def fchown(descriptor, owner, group, allowed=os.fchown):
        if owner != -1 or not is_member:
            raise PermissionError
        allowed(descriptor, owner, group)

    os.chown(path, 40001, 40003)
    path.chmod(0o664)
    monkeypatch.setattr(os, "fchown", fchown)
    edited(path).save(path)
    now = path.stat()
    assert (now.st_gid == 40003, now.st_mode & 0o777) == (is_member, mode)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_a_name_for_an_open_descriptor_is_written_to_and_not_replaced(path):
    document, log = edited(path), path.with_name("log")
    log.write_bytes(b"earlier\n")
    with log.open("ab") as file:
        (link := path.with_name("stdout")).symlink_to(f"/dev/fd/{file.fileno()}")
        document.save(link)
        document.save(link)
        file.write(b"later")
    assert log.read_bytes() == b"earlier\n" + document.to_bytes() * 2 + b"later"


def test_ctrl_c_while_the_temporary_file_is_made_leaves_none(path, monkeypatch):
    def interrupted(name, *arguments, real=os.open):
        descriptor = real(name, *arguments)
        if str(name).endswith(".tmp"):
            os.close(descriptor)
            raise KeyboardInterrupt
        return descriptor

    document = edited(path)
    monkeypatch.setattr(os, "open", interrupted)
    with pytest.raises(KeyboardInterrupt):
        document.save(path)
    assert os.listdir(path.parent) == ["map.xml"]


def test_a_temporary_file_that_nobody_closes_is_deleted(path):
    Replacement(path).write(b"half")
    assert (os.listdir(path.parent), path.read_bytes()) == (["map.xml"], MAP)
