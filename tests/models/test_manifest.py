import json

import pytest
from helpers import write

import fwberkeley
from fwberkeley.models.stored_model import READY_FOLDER

SAVED = json.loads((READY_FOLDER / "manifest.json").read_bytes())


def check_refused(folder, manifest, message):
    write(folder / "manifest.json", json.dumps(manifest))
    with pytest.raises(fwberkeley.FwberkeleyError, match=message):
        fwberkeley.parse(folder, ["他来了。"])


@pytest.mark.parametrize("name", sorted(SAVED.keys() - {"kind"}))
def test_a_manifest_with_a_field_missing_or_of_another_type_is_refused_by_that_fields_name(tmp_path, name):
    check_refused(tmp_path, {key: SAVED[key] for key in SAVED if key != name}, f"'{name}' is missing")
    for value in (None, "", 1.5, [[]]):
        check_refused(tmp_path, SAVED | {name: value}, f"'{name}' is wrong")


@pytest.mark.parametrize("files", [{}, {"span.json": "00"}, {"baseline.gr": None}, {"baseline.gr": ""}])
def test_a_manifest_that_lists_no_grammar_or_no_hash_is_refused(tmp_path, files):
    check_refused(tmp_path, SAVED | {"files": files}, "'files' is wrong")
