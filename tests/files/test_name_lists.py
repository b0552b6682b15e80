import pytest

from omicsurv.files.name_lists import read_gene_list, read_sample_map


@pytest.mark.parametrize(
    "text",
    [
        "TP53\nNA\n007\n",
        "\ufeff# ours\r\n TP53 \r\n\r\nNA\r\n007\r\nTP53",
        "TP53, NA,007",
        '"TP53";x\nNA;y\n007;z\n',
    ],
)
def test_gene_list(write, text):
    assert read_gene_list(write("genes.txt", text)) == ["TP53", "NA", "007"]


@pytest.mark.parametrize("text", ["a\t01\nb c\t2\n", "a,01\n\nb c,2\na,01\n"])
def test_sample_map(write, text):
    assert read_sample_map(write("map.txt", text)) == {"a": "01", "b c": "2"}


@pytest.mark.parametrize(
    ("text", "message"), [("\n", "it is empty"), ("a\nb\n", "two columns"), ("a,1\na,2\n", "identifier to a")]
)
def test_faulty_sample_map(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_sample_map(write("map.txt", text))
