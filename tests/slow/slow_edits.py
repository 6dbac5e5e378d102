"""Every change that a script or the README invites a student to make."""

import re
from concurrent.futures import ThreadPoolExecutor

from tests.support import Case, copy_of_the_nine, outputs

LINEAR = '        "linear": [fit_polynomial(ratings, degree=1) for ratings in data],\n'
QUADRATIC = '        "quadratic": [fit_polynomial(ratings, degree=2) for ratings in data],\n'
FIXED_C = '        "fixed_c": [fit_peak(ratings, 16).peak for ratings in data],\n'
TASTES = "[[TASTE_SD * u for u in U_i] for U_i in world.U]"
DENIED = "Moderate users gain most"  # which the lecture's own table denies

# The script; the change; words that it must print; and the claims that may rightly fail.
EDITS = [
    (1, "ITEMS = 300, 20", "ITEMS = 300, 40", "on 40", []),
    (1, "APPEAL_SD = 1.5", "APPEAL_SD = 0.5", "", []),
    (1, "[2, 5, 10, 20]", "[2, 5, 10, 20, 3]", "", []),
    (2, "TRUE_K = 2", "TRUE_K = 4", "K = 4", ["The world's own number"]),
    (2, "TRUE_K = 2", "TRUE_K = 1", "(K = 1 has", []),
    (2, "OBSERVED = 0.6", "OBSERVED = 0.9", "90% of the cells", []),
    (2, "L2 = 3.0", "L2 = 1.0", "learn noise", ["With the fewest responses"]),
    (3, "CURVATURE = 16", "CURVATURE = 8", "truly 8", [DENIED]),
    (3, "TEST = 20, 15", "TEST = 40, 15", "40 answers", [DENIED]),
    (3, LINEAR, "", "beats the quadratic", []),
    (3, QUADRATIC, "", "A line helps", [DENIED]),
    (3, QUADRATIC, QUADRATIC + FIXED_C, "fixed_c", [DENIED]),
    (4, "ANGLE = 73.0", "ANGLE = 180.0", "180 degrees", []),
    (4, "STARTS = 6", "STARTS = 3", "random angle", []),
    (4, "[1, 2, 3], [5", "[1, 2, 3, 4], [5", "24 fits", []),
    (5, "TASTE_SD = 1.0", "TASTE_SD = 0", "one BT is right", []),
    (5, "K, L2 = 2,", "K, L2 = 0,", "no taste term", []),
    (
        5,
        TASTES,
        "[[(-1) ** i, 0] for i in range(users)]",
        "",
        ["Global BT serves", "Factor BT closes", "With 5"],
    ),
    (6, "MAJORITY_SHARE = 0.7", "MAJORITY_SHARE = 0.5", "hardly matters", []),
    (6, "PARTISANSHIP = 2.5", "PARTISANSHIP = 0", "nothing to bridge", []),
    (7, "BETA = 0.6, 0.2", "BETA = 0.4, 0.4", "two directions agree", []),
    (
        7,
        "BETA = 0.6, 0.2",
        "BETA = 0.2, 0.9",
        "half of θ + α happens to be close to β",
        ["In a symmetric world"],
    ),
]


class Edits(Case):
    def test_each_teaches_and_a_changed_world_quotes_no_figure_of_the_lectures(self):
        def edited(edit):
            n, old, new, *_ = edit
            return " ".join(outputs([[n]], copy_of_the_nine(self.empty_folder(), n, old, new))[0].split())

        with ThreadPoolExecutor(4) as pool:
            texts = list(pool.map(edited, EDITS))
        for (n, old, new, words, may_fail), text in zip(EDITS, texts):
            with self.subTest((n, new)):
                self.assertIn(words, text)
                failures = re.findall(r"\[FAILS\] .*?: (.{60})", text)
                self.assertEqual([x for x in failures if not x.startswith(tuple(may_fail))], [])
                self.assertNotRegex(text, r"\bnan\b|converge")
                if re.match(r"(?!ANGLE|STARTS)[A-Z].* = ", old):
                    self.assertNotRegex(text, r"\(lecture\)| lecture -?\d")
