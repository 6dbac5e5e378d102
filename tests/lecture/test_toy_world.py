"""The page, and the layout of its text."""

import contextlib
import io
import random

from factor_models import mean
from tests.support import in_language, Case
from toy_world import Page, Table, bar, cell_width, pad, print_header, t, wrap


class Printing(Case):
    def test_public_helpers(self):
        self.assertEqual(
            (pad("胃口", 6), pad("e\u0301", 3, "right"), pad("long", 2)), ("胃口  ", "  e\u0301", "long")
        )
        self.assertEqual([bar(x, 4) for x in (-1, 0.5, 9)], ["....", "##..", "####"])
        self.assertEqual(mean([1, 2, 6]), 3)

    def test_wrapping_fits_and_loses_nothing(self):
        rng = random.Random(0)
        for _ in range(300):
            text, width = "".join(rng.choices("ab  口味，。（）“”", k=60)), rng.randint(2, 30)
            lines = wrap(text, width)
            self.assertLessEqual(max(map(cell_width, lines)), width)
            self.assertEqual("".join(lines).replace(" ", ""), text.replace(" ", ""))

    def test_tables_line_up_in_chinese(self):
        lines = Table("x", {"type": "用户类型", "auc": "AUC"}, [["喜欢简洁的人", 0.5], ["x", 12.25]]).lines()
        self.assertEqual(len(set(map(cell_width, lines))), 1)

    def test_a_header_stands_between_two_rules(self):
        with contextlib.redirect_stdout(io.StringIO()) as out:
            print_header("title")
        self.assertEqual(out.getvalue().split(), ["=" * 80, "title", "=" * 80])


class Pages(Case):
    def printed(self, head, rows, lecture):
        lines = []
        Page(lines.append).table("x", head, rows, follow=head[1:], lecture=lecture)
        return [line.split() for line in "".join(lines).splitlines()[3:]]

    def test_the_lectures_figures_are_matched_by_key_and_not_by_position(self):
        lecture = {"b": {"old": 0.25}}
        rows = self.printed(["row", "new", "old"], [("a", 1, 2), ("b", 3, 4)], lecture)
        self.assertEqual(rows, [["a", "1", "2"], ["b", "3", "4"], ["(lecture)", "0.25"]])
        table = Table("x", dict.fromkeys(["row", "new", "old"], ""), [("b", 3, 4)], lecture=lecture)
        self.assertEqual(table.shown()[0][1], ["(lecture)", "", "0.25"])

    def test_digit_for_digit_is_said_only_of_a_table_that_is(self):
        lecture = {"a": {"x": "0.250", "y": 0.125}}
        self.assertIn("digit.", self.printed(["row", "x", "y"], [("a", 0.2501, 0.125)], lecture)[-1])
        for head, row in (["row", "x", "y"], ("a", 0.251, 0.125)), (["row", "x", "z"], ("a", 0.25, 0.125)):
            self.assertEqual(self.printed(head, [row], lecture)[-1][0], "(lecture)")

    def test_a_table_whose_rows_or_followed_columns_do_not_fit_its_head_says_so(self):
        for rows, follow in ([(1, 2, 3)], []), ([(1, 2)], ["c"]):
            self.assertRaisesRegex(
                ValueError, "columns", Page(None).table, "x", ["a", "b"], rows, follow=follow
            )

    def test_words_with_no_translation_print_as_they_are(self):
        with in_language("zh"):
            self.assertEqual((t("one"), t("one", "一"), t(" ", "")), ("one", "一", ""))
