"""What the page says, and how a browser shows it."""

import base64
import html
import json
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import omicsurv as osv
from omicsurv.report.blocks import interval
from omicsurv.report.performance import _gap_style

GENES = ["<b>x", "=1+1", r"$\oops$", "癌\x1b"]
LONG_NAME = "_".join(["STAGE"] * 20)
# Measures the report inside a frame, since the report itself allows no script.
VIEWER = """<pre id="found"></pre><iframe src="report.html" width="900" onload="
  const page = this.contentDocument;
  found.textContent = JSON.stringify({
    images: [...page.images].map(image => image.naturalWidth),
    tags: [...new Set([...page.querySelectorAll('body *')].map(element => element.localName))],
    text: page.body.innerText,
    clipped: [...page.querySelectorAll('.scroll')].some(box => box.scrollWidth > box.clientWidth),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  })"></iframe>"""


def text_of(folder):
    return html.unescape(re.sub("<[^>]+>", "", (folder / "report.html").read_text("utf-8")))


@pytest.fixture(scope="module")
def odd_names(run, cohort, tmp_path_factory):
    """A factor model whose leading genes, pathway and strata have names that look like markup."""
    out = tmp_path_factory.mktemp("odd")
    renamed = dict(
        zip(osv.screen(cohort.X.iloc[:, :-2], cohort.y).sort_values("p").index, GENES, strict=False)
    )
    X = cohort.X.rename(columns=renamed).rename(index={"P001": "@home"})
    X["subtype"] = X["subtype"].replace({"luminal": "<i>A", "basal": "-ve"})
    sets = {
        f"<u>{name}": [renamed.get(gene, gene) for gene in genes] for name, genes in cohort.gene_sets.items()
    }
    expression, clinical, gmt = replace(cohort, X=X, gene_sets=sets).write(out)
    table = pd.read_csv(clinical, sep="\t", keep_default_na=False)
    table.assign(**{LONG_NAME: np.resize(["early", "late"], len(table))}).to_csv(
        clinical, sep="\t", index=False
    )
    options = ["--model", "factor", "--strata", "subtype", "--gene-sets", gmt, "--splits", 2]
    run("fit", expression, clinical, *options, "--covariate", LONG_NAME, "--out", out)
    run("screen", expression, clinical, "--out", out / "screen")
    return out


def test_names_stay_text_in_the_tables(odd_names):
    screen = pd.read_csv(odd_names / "screen/screen.tsv", sep="\t", index_col=0)
    assert {"<b>x", "'=1+1"} <= set(screen.index)
    assert screen["coef"].min() < 0
    assert "\n'@home\t" in (odd_names / "predictions.tsv").read_text("utf-8")
    assert "\n'-ve\t" in (odd_names / "top_pathways.tsv").read_text("utf-8")


def test_names_stay_text_in_the_figures(odd_names):
    images = re.findall('base64,([^"]+)', (odd_names / "screen/report.html").read_text("utf-8"))
    labels = {text for image in images for text in ElementTree.fromstring(base64.b64decode(image)).itertext()}
    assert set(GENES[:3]) <= labels


def test_the_page_needs_no_other_file(fitted):
    links = re.findall(r'(?:src|href)="(.{1,5})', (fitted / "report.html").read_text("utf-8"))
    assert set(links) == {"data:", "#sect"}


def test_in_a_browser(odd_names, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("Chromium is absent")
    shutil.copy(odd_names / "report.html", tmp_path)
    (tmp_path / "viewer.html").write_text(VIEWER)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    local = ["--no-sandbox", "--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
    command = [browser, "--headless", *offline, *local, "--dump-dom", (tmp_path / "viewer.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    found = json.loads(html.unescape(re.search('<pre id="found">(.*?)</pre>', dom, re.S)[1]))
    assert len(found["images"]) >= 12
    assert min(found["images"]) > 150
    assert found["overflow"] == 0
    assert not found["clipped"]
    assert not {"b", "i", "u", "script"} & set(found["tags"])
    assert all(name in found["text"] for name in ("<b>x", "=1+1", "<i>A", "<u>proliferation"))


def test_the_figures_of_performance_are_the_held_out_ones(fitted):
    scores, text = pd.read_csv(fitted / "scores.tsv", sep="\t").mean(numeric_only=True), text_of(fitted)
    assert (
        f"of {scores['concordance']:.3f}, against {scores['clinical_concordance']:.3f} for age alone" in text
    )
    assert f"{scores['train_concordance']:.3f} (" not in text


def test_noise_is_said_to_add_nothing(run, cohort, tmp_path):
    genes = cohort.X.columns[:-2]
    noise = cohort.X.copy()
    noise[genes] = np.random.default_rng(0).standard_normal((len(noise), len(genes)))
    files = replace(cohort, X=noise).write(tmp_path)[:2]
    run("fit", *files, "--covariate", "age", "--splits", 5, "--out", tmp_path)
    assert "The genes add nothing" in text_of(tmp_path)


def test_no_claim_without_splits(run, files, tmp_path):
    run("fit", *files, "--splits", 0, "--out", tmp_path)
    text = text_of(tmp_path)
    assert "performance was not measured" in text
    assert "concordance" not in text
    assert "has age, subtype: the option --covariate" in text


def test_the_methods_describe_the_default_fit(fitted):
    text = text_of(fitted)
    assert "scaled by its unique variance" in text
    assert "response was the Kaplan-Meier mid-rank scores" in text
    assert "averaged over α = 0.25, 0.5, 0.75, 0.95 with 1 to 8 components" in text


def test_the_methods_follow_the_settings(run, files, tmp_path):
    settings = ["--set", "imputation=in-sample", "--set", "alpha=0.5", "--set", "n_components=2"]
    run("fit", *files, *settings, "--splits", 0, "--out", tmp_path)
    assert (
        "(α = 0.5 with 2 components) was fitted to standardised expression. Its response was log survival "
        "times, with the censored ones imputed from the fitted components."
    ) in text_of(tmp_path)


def test_reference_levels_are_named(odd_names):
    assert f"The reference level is early for {LONG_NAME}." in text_of(odd_names)


def test_a_limit_that_rounds_to_zero_keeps_its_sign():
    assert interval([-0.05, -0.094, -0.00013], _gap_style("concordance")) == "−0.050 (−0.094 to −0.000)"


def test_mostly_missing_genes_are_not_called_constant(run, cohort, tmp_path):
    X = cohort.X.copy()
    X.iloc[20:, 0] = np.nan
    run("screen", *replace(cohort, X=X).write(tmp_path)[:2], "--out", tmp_path)
    assert "1 constant or mostly missing" in text_of(tmp_path)
