"""The examples of docs/your-data.md, run in order on one file."""

import os
import subprocess

from numpy.testing import assert_array_equal
from support import BIN, ROOT, blob_frame, code_blocks

from pcashrink.io.exact_csv import read_csv

PAGE = "docs/your-data.md"


def test_from_a_raw_file_to_the_run_s_own_scores(tmp_path, monkeypatch):
    plants = blob_frame(rows=45, columns=3).rename(columns={"kind": "species"})
    plants["x2"] = plants["x2"].map("{} mm".format)
    plants["site"] = ["east", "", "west"] * 15
    plants.to_csv(tmp_path / "plants.csv", index=False)
    plants.drop(columns="species").iloc[:, ::-1].to_csv(tmp_path / "new_plants.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "src"))
    analyze, transform = code_blocks(PAGE, "sh")
    quick = "--cores 1 --scalings raw --classifiers lda --export 1"
    subprocess.run(f"{analyze.strip()} {quick} && {transform}", shell=True, check=True)
    variables = {}
    exec(code_blocks(PAGE, "python")[0], variables)
    assert_array_equal(read_csv("scores.csv").filter(like="pc_"), variables["scores"])

    export = "plants-pcashrink/results/datasets/plants/projections/raw/k1"
    again = f"pcashrink transform {export}.npz new_plants.csv --out again.csv"
    subprocess.run(again, shell=True, check=True)
    assert_array_equal(read_csv("again.csv")["pc_1"], read_csv(f"{export}.csv")["pc_1"])
