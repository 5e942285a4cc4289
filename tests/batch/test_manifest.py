import unicodedata

import pytest

from undertint import InputError
from undertint.batch import manifest

PLAIN = 'picture,text\nMöwe.jpg,"Grüße, 007; ""Ada"""\nb.png,1.50\n'
SAVED = {
    "plain": PLAIN.encode(),
    "Excel, CSV UTF-8": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel, CSV": PLAIN.replace("\n", "\r\n").encode("cp1252"),
    "Excel, Unicode text": 'picture\ttext\r\nMöwe.jpg\t"Grüße, 007; ""Ada"""\r\nb.png\t1.50\r\n'.encode("utf-16"),
    "semicolons": 'sep=;\nCover;Text;;\nMöwe.jpg;"Grüße, 007; ""Ada""";;\n;;;\nb.png;1.50;;\n'.encode(),
    "title and notes": 'Our photos,,\n\nNotes, Picture ,TEXT\nx,Möwe.jpg ,"Grüße, 007; ""Ada"""\n,b.png,1.50'.encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_manifest_as_a_spreadsheet_saves_it(tmp_path, content):
    picture = tmp_path / unicodedata.normalize("NFD", "Möwe.jpg")
    picture.touch()
    (tmp_path / "list.csv").write_bytes(content)
    first, second = manifest.read(tmp_path / "list.csv")
    assert first.picture.samefile(picture)
    assert first.secrets == ('Grüße, 007; "Ada"',)
    assert (second.picture, second.secrets) == (tmp_path / "b.png", ("1.50",))


def test_windows_paths_and_numbered_columns(tmp_path):
    (tmp_path / "list.csv").write_text("picture,secret 1,secret 2,output\ntrip\\a.jpg,x.pdf,y.pdf,to\\a.jpg\n")
    [row] = manifest.read(tmp_path / "list.csv")
    assert row == manifest.Row(tmp_path / "trip/a.jpg", (tmp_path / "x.pdf", tmp_path / "y.pdf"), "to/a.jpg")


def test_only_the_documented_columns_count_and_a_text_is_exact(tmp_path):
    (tmp_path / "list.csv").write_text("Message #,filename, picture,Text_2\n7,IMG_1.jpg, a.jpg,  indented \n")
    assert manifest.read(tmp_path / "list.csv") == [manifest.Row(tmp_path / "a.jpg", ("  indented ",), "")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.jpg,hello\n", "no column named picture"),
        ("picture,text\na.jpg,hello, world\n", "line 2 has more cells"),
        ('picture,text\na.jpg,"hello\nb.jpg,bye\n', "quotation marks"),
        ('picture,text,notes\na.jpg, "hello, world"\n', "space before"),
        ("picture,text\n,hello\n", "line 2 names no picture"),
        ("picture,passphrase\na.jpg,mine\n", "whole batch"),
        ("picture,cover\na.jpg,b.jpg\n", "Keep one"),
    ],
)
def test_a_manifest_that_could_be_misread_is_refused(tmp_path, content, cause):
    (tmp_path / "list.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        manifest.read(tmp_path / "list.csv")
