"""Runs the programs fit and map as a user would. Takes their paths."""

import csv
import html
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

FIT, MAP = (str(Path(path).resolve()) for path in sys.argv[1:3])
NAME = '<b>&"*/=1+1'
QUICK = ("--hidden", "1", "--epochs", "1", "--holdout", "0.2")
VALIDATION_ERROR = 105  # CLI11's exit status for a rejected value.
Row = dict[str, str]


def generate_trees(count: int, seed: int) -> list[Row]:
    """A table whose height follows from two numbers and a category, and whose kind from the first number."""
    generator = random.Random(seed)
    rows = []
    for number in range(count):
        a, b, soil = (
            generator.uniform(0, 1) + 3 * (number % 2),
            generator.uniform(0, 10),
            generator.choice(["clay", "sand"]),
        )
        height = 2 * a + b + 5 * (soil == "clay")
        kind = "=oak" if number % 2 else NAME
        rows.append(
            {
                "id": f"{number:04}",
                NAME: f"{a:.4f}",
                "age": f"{b:.2f}",
                "soil": soil,
                "height": f"{height:.2f}",
                "kind": kind,
            }
        )
    return rows


def write_csv(name: str, rows: list[Row], separator: str = ",", title: str = "") -> None:
    with open(name, "w", newline="") as file:
        file.write(title)
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


def read_csv(name: str, separator: str = ",") -> list[Row]:
    with open(name, newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def write_numeric_csv(name: str, columns: list[str]) -> None:
    generator = random.Random(1)
    write_csv(name, [{column: f"{generator.random():.4f}" for column in columns} for _ in range(20)])


def read_saved_model() -> dict[str, Any]:
    return dict(json.loads(Path("net.json").read_text()))


class Programs(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)
        write_csv("trees.csv", generate_trees(120, 1))

    def run_program(self, *command: str, expected_status: int = 0) -> str:
        result = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(result.returncode, expected_status, result.stderr)
        return result.stdout + result.stderr

    def assert_rejected(self, program: str, option: str, value: str) -> None:
        with self.subTest(option=option, value=value):
            output = self.run_program(program, "trees.csv", option, value, expected_status=VALIDATION_ERROR)
            self.assertIn(f"{option}: expected", output)

    def assert_name_is_text(self, report: str) -> None:
        page = Path(report).read_text(encoding="utf-8")
        self.assertNotIn("<b>", page)
        self.assertIn(html.escape(NAME), page)

    def test_regression_predicts_by_column_name(self) -> None:
        self.assertIn('left out "id"', self.run_program(FIT, "trees.csv", "--target", "height", "--ignore", "kind"))
        new_rows = [
            {key.upper(): value.replace(".", ",") for key, value in reversed(row.items())}
            for row in generate_trees(30, 2)
        ]
        write_csv("new.csv", new_rows, ";", "Trees, second plot\n\n")
        self.run_program(FIT, "new.csv", "--model", "trees.height.json")
        for input_row, row in zip(new_rows, read_csv("new.predictions.csv", ";"), strict=True):
            self.assertEqual(row["ID"], input_row["ID"])
            expected, predicted = (float(row[key].replace(",", ".")) for key in ("HEIGHT", "predicted height"))
            self.assertAlmostEqual(predicted, expected, delta=0.1)
        self.assert_name_is_text("trees.height.html")

    def test_classifier_keeps_names_as_text(self) -> None:
        output = self.run_program(FIT, "trees.csv", "--target", "kind", "--output", "out.csv", "--c", "net.c")
        self.assertIn("Accuracy on 120 held-out rows in 5 folds: 100% (95% interval: 97.5% to 100%", output)
        self.assertEqual([row["predicted kind"] for row in read_csv("out.csv")], [NAME, "'=oak"] * 60)
        first = read_csv("out.csv")[0]
        self.assertEqual(first["probability"], first[f"probability {NAME}"])
        self.assertAlmostEqual(float(first["probability"]) + float(first["probability =oak"]), 1, places=5)
        self.assertNotIn(NAME, Path("net.c").read_text())
        self.assert_name_is_text("trees.kind.html")

    def test_missing_values_are_imputed_and_reported(self) -> None:
        rows = generate_trees(120, 1)
        rows[3]["age"], rows[5]["height"] = "n/a", ""
        write_csv("trees.csv", rows)
        output = self.run_program(FIT, "trees.csv", "--target", "height", "--output", "out.csv")
        self.assertIn("filled 1 missing", output)
        self.assertIn("left out 1 rows", output)
        self.assertEqual(len(read_csv("out.csv")), 120)

    def test_every_new_row_is_predicted_and_marked(self) -> None:
        self.run_program(FIT, "trees.csv", "-t", "height", "--input", "age", "--input", "soil", "--hidden", "2")
        Path("new.csv").write_text("soil,age\n" + "clay,2\n" * 4 + ",2\nsand,900\nTotal,910\n")
        self.run_program(FIT, "new.csv", "--model", "trees.height.json")
        marks = [row["out_of_range_columns"] for row in read_csv("new.predictions.csv")]
        self.assertEqual(marks, [""] * 4 + ["soil", "age", "age; soil"])

    def test_split_options_choose_the_scored_rows(self) -> None:
        for options, expected in (
            (("--time", "id"), 'on 24 later rows by "id"'),
            (("--split", "later"), "on 24 later rows:"),
            (("--group", "soil"), 'on 60 rows of held-out groups of "soil"'),
        ):
            rows = [row | {"soil": "ab"[index // 60]} for index, row in enumerate(generate_trees(120, 1))]
            write_csv("trees.csv", rows)
            self.assertIn(expected, self.run_program(FIT, "trees.csv", "-t", "height", *QUICK, *options))

    @unittest.skipUnless(shutil.which("cc"), "needs a C compiler")
    def test_exported_c_gives_the_predictions(self) -> None:
        generator = random.Random(1)
        sizes = [generator.uniform(0, 10) for _ in range(100)]
        write_csv("data.csv", [{"x": f"{x:.3f}", "y": f"{math.exp(x):.3f}", "t": f"{1e6 + x:.3f}"} for x in sizes])
        Path("new.csv").write_text("x\nNA\n")
        options = ("--hidden", "2", "--c", "net.c", "--predict", "new.csv")
        self.assertIn("heavy tail", self.run_program(FIT, "data.csv", "-t", "y", "-t", "t", *options))
        Path("main.c").write_text(
            '#include <stdio.h>\n#include "net.c"\n'
            'int main(void) { float y[2]; net_evaluate(net_fill_values, y); printf("%f %f", y[0], y[1]); }\n'
        )
        self.run_program("cc", "main.c", "-o", "main", "-lm")
        (expected,) = read_csv("new.predictions.csv")
        for name, value in zip("yt", self.run_program("./main").split(), strict=True):
            self.assertAlmostEqual(float(value), float(expected[f"predicted {name}"]), delta=0.1)

    def test_saved_map_assigns_rows_as_training_did(self) -> None:
        write_csv("trees.csv", [*generate_trees(120, 1), dict.fromkeys(generate_trees(1, 1)[0], "NA")])
        self.run_program(MAP, "trees.csv", "--save", "map.json", "--output", "first.csv")
        self.run_program(MAP, "trees.csv", "--model", "map.json", "--output", "second.csv")
        self.assertEqual(read_csv("first.csv"), read_csv("second.csv"))
        self.assertEqual([row["cluster"] == "" for row in read_csv("first.csv")], [False] * 120 + [True])

    def test_errors_name_their_cause_and_nothing_is_lost(self) -> None:
        before = Path("trees.csv").read_bytes()
        self.assertIn(
            "would replace",
            self.run_program(FIT, "trees.csv", "-t", "kind", "--output", "./trees.csv", expected_status=1),
        )
        self.assertIn("would replace", self.run_program(MAP, "trees.csv", "--report", "trees.csv", expected_status=1))
        self.assertIn(
            'no column is named "width"', self.run_program(FIT, "trees.csv", "-t", "width", expected_status=1)
        )
        write_csv("units.csv", [row | {"age": row["age"] + " a"} for row in generate_trees(120, 1)])
        self.assertIn('line 2, column 3 ("age")', self.run_program(FIT, "units.csv", "-t", "kind", expected_status=1))
        self.assertEqual(Path("trees.csv").read_bytes(), before)
        self.assertEqual(sorted(os.listdir()), ["trees.csv", "units.csv"])

    def test_map_finds_the_two_kinds(self) -> None:
        self.run_program(MAP, "trees.csv", "--input", NAME, "--label", "kind", "--clusters", "2")
        rows = read_csv("trees.map.csv")
        self.assertEqual(len(rows), 120)
        self.assertEqual(len({(row["kind"], row["cluster"]) for row in rows}), 2)
        self.assertEqual({row["cluster"] for row in rows}, {"0", "1"})
        self.assert_name_is_text("trees.map.html")

    def test_redirected_output_keeps_the_log(self) -> None:
        self.run_program(FIT, "trees.csv", "-t", "kind", "--output", "expected.csv")
        expected = b"old\n" + Path("expected.csv").read_bytes()
        os.symlink("/dev/stdout", "link")
        for path in ("/dev/stdout", "/dev/fd/1", "link", "/dev/stderr"):
            Path("log").write_text("old\n")
            with self.subTest(path), open("log", "a") as log:
                stdout, stderr = (subprocess.PIPE, log) if path == "/dev/stderr" else (log, subprocess.PIPE)
                command = [FIT, "trees.csv", "--model", "trees.kind.json", "--output", path]
                result = subprocess.run(command, stdout=stdout, stderr=stderr, check=True)
                self.assertEqual(Path("log").read_bytes(), expected)
                self.assertIn(b"Read 120 rows", result.stdout or result.stderr)

    def test_piped_output_holds_only_the_table(self) -> None:
        result = subprocess.run([MAP, "trees.csv", "--output", "/dev/stdout"], capture_output=True, check=True)
        self.run_program(MAP, "trees.csv")
        self.assertEqual(result.stdout, Path("trees.map.csv").read_bytes())

    def test_outputs_are_checked_before_the_table_is_read(self) -> None:
        Path("old.json").write_text("old")
        os.symlink("missing/file", "dangling")
        for option in ("--report", "--output", "--onnx", "--c"):
            for path in ("missing/file", "dangling", ".", "trees.csv/file", "x" * 300):
                command = (FIT, "trees.csv", "-t", "kind", "--save", "old.json", option, path)
                output = self.run_program(*command, expected_status=1)
                self.assertIn("cannot write", output)
                self.assertNotIn("Read 120", output)
        os.symlink("new.csv", "link")
        output = self.run_program(MAP, "trees.csv", "--output", "new.csv", "--report", "link", expected_status=1)
        self.assertIn("would replace", output)
        self.assertEqual(Path("old.json").read_text(), "old")
        self.assertEqual(sorted(os.listdir()), ["dangling", "link", "old.json", "trees.csv"])

    def test_different_targets_get_different_default_files(self) -> None:
        names = ["margin ($)", "margin (%)", "margin", "a", "b", "a_b", "a b", "a/b", "x" * 300, "x" * 301, "map"]
        write_numeric_csv("data.csv", ["input", *names])
        target_lists = [[name] for name in names] + [["a", "b"]]
        for targets in target_lists:
            self.run_program(FIT, "data.csv", *QUICK, "--input", "input", *(f"--target={name}" for name in targets))
        saved = [json.loads(path.read_text())["names"]["outputs"] for path in Path().glob("data.*.json")]
        self.assertCountEqual(saved, target_lists)
        self.assertTrue(Path("data.margin.json").exists())
        self.assertFalse(Path("data.map.html").exists())

    def test_text_options_are_read_as_typed(self) -> None:
        for name in ("[Na+]", "[a,b]", "[]", "[[aabb]]", "{}", "%%", "++", '"q"', "'q'", "a\\n", "--seed", "--", "a="):
            with self.subTest(name):
                write_numeric_csv(name, ["x", "y", name])
                for arguments in (["--target", name], [f"--target={name}"], [f"-t{name}"]):
                    self.run_program(FIT, *QUICK, *arguments, "--save", "net.json", "--", name)
                    self.assertEqual(read_saved_model()["names"]["outputs"], [name])
                for option, expected in (("--input", [name]), ("--ignore", ["x"])):
                    self.run_program(FIT, *QUICK, "-t", "y", option, name, "--save", "net.json", "--", name)
                    self.assertEqual(read_saved_model()["names"]["inputs"], expected)
                os.rename(name, "data.csv")
                self.run_program(MAP, "data.csv", "--epochs", "1", "--label", name, "--output", name)
                self.assertEqual(len(read_csv(name)), 20)

    def test_missing_markers_are_read_as_typed(self) -> None:
        markers = ["[Na+]", "[a,b]", "[[aabb]]", "{}", "%%", "'q'", "-999", ""]
        rows = generate_trees(120, 1)
        for row, marker in zip(rows, markers, strict=False):
            row["age"] = marker
        write_csv("trees.csv", rows)
        options = [argument for marker in markers for argument in ("--missing", marker)]
        self.assertIn("filled 8 missing", self.run_program(FIT, "trees.csv", *QUICK, "-t", "kind", *options))

    def test_empty_values_are_rejected(self) -> None:
        for option in ("--target", "--input", "--ignore", "--output", "--report", "--save", "--model", "--task"):
            self.assert_rejected(FIT, option, "")
        self.assert_rejected(MAP, "--label", "")
        self.assertIn("empty string", self.run_program(FIT, "", expected_status=VALIDATION_ERROR))
        self.assertIn("empty string", self.run_program(MAP, "--output=", "trees.csv", expected_status=VALIDATION_ERROR))
        self.assertEqual(os.listdir(), ["trees.csv"])

    def test_numbers_are_decimal(self) -> None:
        options = ("--hidden", "010,09", "--holdout", "01e-1", "--epochs", "1", "--save", "net.json")
        for text, seed in (("010", 10), (str(2**64 - 1), 2**64 - 1)):
            output = self.run_program(FIT, "trees.csv", "-t", "kind", *options, "--seed", text)
            self.assertRegex(output, r"(?s)Trained a \d+-10-9-2 classifier on 120 rows.*on 12 held-out rows")
            self.assertEqual(read_saved_model()["model"]["network"]["seed"], seed)
        write_csv("trees.csv", generate_trees(120, 1), title="0,0,0,0,0,0\n" * 10)
        output = self.run_program(MAP, "trees.csv", "--grid", "010,3", "--clusters", "010", "--skip", "010")
        self.assertRegex(output, r"(?s)Read 120 rows.*10 x 3 nodes.*\n10 clusters")

    def test_other_numbers_are_rejected(self) -> None:
        for program, options in ((FIT, ("--hidden", "--seed", "--epochs", "--skip")), (MAP, ("--grid", "--clusters"))):
            for option in options:
                for value in ("0x10", "1e3", "-1", "1.5", "1_0", " 1", "1 ", "", "true", "[8]", "8,,8", str(2**64)):
                    self.assert_rejected(program, option, value)
        for value in ("nan", "-nan", "inf", "0x.4p0", "0,2", "20%", "1", "1e999", ""):
            self.assert_rejected(FIT, "--holdout", value)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
