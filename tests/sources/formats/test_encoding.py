import pytest

from benchtui.errors import InputError
from benchtui.sources.formats import encoding
from benchtui.sources.formats.encoding import read_text


@pytest.mark.parametrize("block", [64, 1 << 20])
@pytest.mark.parametrize("word", ["Zoë", "“quoted”"])  # the second has a byte that Windows-1252 lacks
@pytest.mark.parametrize("line", [2, 31])
def test_one_windows_row_among_utf_8_rows_is_refused_by_its_line(tmp_path, monkeypatch, block, word, line):
    monkeypatch.setattr(encoding, "_BLOCK", block)
    rows = [b"item,text", *(f"{at},{word if at > 20 else 'plain'}".encode() for at in range(40))]
    rows[line - 1] = "x,café".encode("cp1252")
    (path := tmp_path / "a.csv").write_bytes(b"\r\n".join(rows))
    with pytest.raises(InputError, match=f"line {line}: this is not .*--encoding"):
        read_text(path)


def test_a_named_encoding_is_believed(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("Spaß“\ncafé\n".encode("cp1252"))  # the first is UTF-8 too
    assert read_text(path, "cp1252") == "Spaß“\ncafé\n"
