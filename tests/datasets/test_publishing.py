"""A published catalog reads right at every moment, and keeps its licence and its owner's edits."""

import json
import re
import shutil
import threading

import pyarrow.parquet as pq
import pytest
import yaml
from typer.testing import CliRunner

import gridsolve
from gridsolve.cli.app import app
from gridsolve.datasets import catalog as catalogs
from gridsolve.errors import BadInput
from gridsolve.storage.disk import removal
from tests.conftest import ROOT
from tests.datasets.test_export import checked_files, contents


def card_of(catalog):
    return (catalog / "README.md").read_text()


def header_of(catalog):
    return yaml.safe_load(card_of(catalog).split("---\n")[1])


def files_in_the_card(catalog):
    return {path for config in header_of(catalog)["configs"] for path in config["data_files"]}


def licenses_of(catalog):
    return json.loads((catalog / "manifest.json").read_text())["license"], header_of(catalog)[
        "license"
    ]


def run_from_the_manual(section):
    text = (ROOT / "docs/guides/datasets.md").read_text().partition(f"## {section}\n")[2]
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", text)[1], names)
    return names


def assert_one_outcome(site):
    read = run_from_the_manual("Reading")
    assert len(read["in_duckdb"]) == len(read["in_polars"]) == len(read["in_pandas"]) == 1
    assert read["in_polars"]["game"].to_list() == read["in_pandas"]["game"].tolist() == ["game"]
    assert sum(path.startswith("outcomes/") for path in files_in_the_card(site)) == 1
    assert all((site / path).is_file() for path in files_in_the_card(site))


@pytest.fixture
def solve_version(game_file, data, tmp_path, monkeypatch):
    """Solves a version of one game into the catalog `site`."""
    monkeypatch.chdir(tmp_path)

    def solve(takes):
        (tmp_path / "game.py").write_text(game_file.read_text().replace("(1, 3, 4)", takes))
        return gridsolve.solve("game.py", 9, data=data, ray=False, out="site", positions=5)

    return solve


def test_the_manuals_way_to_update_a_copy(solve_version, tmp_path):
    assert not solve_version("(1, 3, 4)").wins
    run_from_the_manual("Publishing")
    assert solve_version("(1,)").wins
    run_from_the_manual("Publishing")
    assert contents(tmp_path / "public") == contents(tmp_path / "site")
    assert pq.read_table(tmp_path / "public/outcomes")["wins"].to_pylist() == [True]


def test_the_manuals_ways_to_read_hold_at_every_moment_of_an_export(
    solve_version, tmp_path, monkeypatch
):
    solve_version("(1, 3, 4)")
    site, on_disk, one_reader = tmp_path / "site", [], threading.Lock()

    def then_read(change):
        def changing(*arguments):
            result = change(*arguments)
            with one_reader:  # Workers move files too.
                assert_one_outcome(site)
            on_disk.append(len(list(site.glob("outcomes/*/*/*"))))
            return result

        return changing

    monkeypatch.setattr(removal, "move_all", then_read(removal.move_all))
    monkeypatch.setattr(removal, "move", then_read(removal.move))
    monkeypatch.setattr(removal, "remove_file", then_read(removal.remove_file))
    solve_version("(1,)")
    assert (max(on_disk), on_disk[-1]) == (2, 1)
    assert files_in_the_card(site) == checked_files(site)


def test_a_damaged_page_is_noticed(export, catalog):
    export("straight", "3x3", catalog)
    for path in catalog.rglob("*.parquet"):
        column = pq.read_metadata(path).row_group(0).column(0)
        start = column.dictionary_page_offset or column.data_page_offset
        body = bytearray(path.read_bytes())
        body[start + column.total_compressed_size - 1] ^= 1
        path.write_bytes(body)
        with pytest.raises(OSError, match="CRC"):
            pq.read_table(path, page_checksum_verification=True)


@pytest.fixture(params=["1.0.0", "1.1.0", "1.2.0", "today"])
def written(request, export, catalog, tmp_path):
    """A catalog as each release wrote it."""
    if request.param == "today":
        export("straight", "2x3", catalog)
    else:
        (stored := tmp_path / "stored").mkdir()
        shutil.unpack_archive(ROOT / f"tests/released/{request.param}.tar.xz", stored)
        (stored / "catalog").rename(catalog)
    return catalog


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_unedited_card_is_replaced(written, export, line_end, caplog):
    (written / "README.md").write_text(card_of(written), newline=line_end)
    export("straight", "3x2", written)
    assert files_in_the_card(written) == checked_files(written)
    assert not caplog.text


@pytest.mark.parametrize(
    "edit",
    [
        lambda card: re.sub("<!--.*-->\n", "", card).replace("license: mit", "license: cc0-1.0"),
        lambda card: card + "My notes\n",
        lambda card: card.replace("configs:\n", "configs:\n- config_name: mine\n"),
        lambda card: card.replace("states |\n", "states, my best |\n", 1),
    ],
    ids=["licence without the comment", "notes", "header", "table"],
)
def test_an_edited_card_is_kept(written, export, edit, caplog):
    edited = edit(card_of(written))
    (written / "README.md").write_text(edited)
    export("straight", "3x2", written)
    assert card_of(written) == edited
    assert caplog.text.count("left as it is") == 1
    (written / "README.md").rename(written / "mine.md")
    export("straight", "3x2", written)
    assert files_in_the_card(written) == checked_files(written)


def test_a_users_game_gets_neither_our_licence_nor_our_authors(export, game_file, catalog):
    export("straight", "3x3", catalog)
    assert licenses_of(catalog) == ("MIT", "mit")
    assert "The gridsolve authors" in card_of(catalog)
    export(game_file, 9, catalog)
    assert licenses_of(catalog) == ("unknown", "unknown")
    assert not re.search("MIT|The gridsolve authors|<<[a-z]", card_of(catalog))

    export(game_file, 9, catalog, license="MIT")
    export("straight", "2x3", catalog)
    (catalog / "manifest.json").unlink()
    export("straight", "2x3", catalog)
    assert licenses_of(catalog) == ("MIT", "mit")
    assert "The gridsolve authors" not in card_of(catalog)


def test_every_export_takes_a_licence(data, tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text('license = "CC0-1.0"\nray = false\n[[prove]]\ngame = "straight"\nsizes = "2x3"')
    next(gridsolve.solve_all("straight", ["2x4", "2x5"], data=data, ray=False, positions=0))
    for command, license in {
        "resume --license ODbL-1.0": "ODbL-1.0",
        "solve straight 2 --no-ray --license CC-BY-4.0": "CC-BY-4.0",
        "export straight 2 --license other": "other",
        f"solve --config {plan}": "CC0-1.0",
        f"prove --config {plan} --license Apache-2.0": "Apache-2.0",
    }.items():
        assert CliRunner().invoke(app, [*command.split(), "--data", str(data)]).exit_code == 0
        assert licenses_of(data / "export") == (license, license.lower())
    with pytest.raises(BadInput, match="--license takes"):
        gridsolve.export(data=data, license="mit\nviewer: false")


def test_saved_files_keep_their_licence(export, catalog, tmp_path):
    export("straight", "3x3", catalog, license="CC-BY-NC-4.0")
    gridsolve.download("straight", 3, source=catalog, out=tmp_path / "saved")
    assert licenses_of(tmp_path / "saved") == licenses_of(catalog)
    export("straight", "2x3", tmp_path / "other")
    before = contents(tmp_path / "other")
    with pytest.raises(BadInput, match=r"is CC-BY-NC-4.0, and that of"):
        gridsolve.download("straight", 3, source=catalog, out=tmp_path / "other")
    assert contents(tmp_path / "other") == before


def test_a_range_reads_the_manifest_only_when_another_has_changed_it(
    export, catalog, tmp_path, monkeypatch
):
    export("straight", "2x3", catalog)
    other = shutil.copytree(catalog, tmp_path / "other")
    export("straight", "2x4", other)
    grids = gridsolve.solve_all("wythoff", "2x2..5", data=export.data, out=catalog, ray=False)
    next(grids)
    with monkeypatch.context() as patch:
        patch.setattr(catalogs, "parse_manifest", lambda *_: pytest.fail("It was read again."))
        next(grids)
        next(grids)
    shutil.copytree(other, catalog, dirs_exist_ok=True)
    next(grids)
    assert [one.size for one in gridsolve.published(catalog)] == ["2x3", "2x4", "2x5"]
    assert set(contents(catalog)) == checked_files(catalog) | {"manifest.json", "README.md"}
