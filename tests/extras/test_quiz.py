"""--quiz: the calculations, the experiments, and the loop."""

import importlib
import io
import itertools
import math
import re
import sys
from collections import Counter
from random import Random
from unittest import mock

from factor_extras.quiz import community_notes, factorization, ideal_point, pairwise, rasch, rashomon, tversky
from factor_extras.quiz.asking import is_right, shuffled_choices, typed_number
from tests.support import Case, handed_to_run, in_language, process, run


TAUGHT = {1: [0, 1], 2: [1, 0], 3: [1], 4: [1], 5: [0], 6: [0], 7: [1]}  # what each experiment should show


def logistic(x):
    return 1 / (1 + math.exp(-x))


def least(f, xs):
    return min(xs, key=f)


def asked(n, seed):
    """The questions of a run with that seed."""
    rng = Random(seed)
    return importlib.import_module("factor_extras.quiz." + handed_to_run(n).extras).questions(rng), rng


def take(n, lines, *flags):
    with mock.patch.object(sys, "stdin", io.StringIO("".join(line + "\n" for line in lines))):
        return run(n, "--quiz", *flags)


class Calculations(Case):
    def test_the_lectures_numbers_give_its_answers(self):
        for question, answer in [
            (rasch.exactly_one(1, 0.5, -0.5), 0.731),
            (rasch.exactly_one(-3, 0.5, -0.5), 0.731),
            (rasch.after_a_shift(1, 0.5, 3), 0.818),
            (rashomon.free_parameters(200, 40, 2), 476),
            (ideal_point.top_of_a_parabola(0.3, 6.4, 8), 0.4),
            (pairwise.personal_preference(2, -1, [-0.23, 0.23], [1.645, -1.645]), 0.023),
        ]:
            self.assertAlmostEqual(question.number, answer, places=3)

    def test_each_against_another_calculation(self):
        rng, grid = Random(0), [n / 1000 for n in range(-3000, 6000) if n]
        for _ in range(5):
            a, b, c, d, e, f = (round(rng.uniform(0.2, 0.9), 1) for _ in range(6))
            A, B = set("abcdefg"), set("fghij")
            for question, answer in [
                (rasch.after_a_shift(a, -b, 2), logistic(a - b)),
                (rasch.exactly_one(a, b, -c), logistic(b + c)),
                (factorization.chance_with_taste(a, b, [c, d], [-e, f]), logistic(a + b - c * e + d * f)),
                (factorization.size_of_a_regression(20, 3), len(["a", "U1", "U2", "U3"])),
                (ideal_point.top_of_a_parabola(a, b, 4), least(lambda x, b=b: 4 * x * x - b * x, grid)),
                (ideal_point.bias_of_an_item(a, [b, c]), a - math.dist([0, 0], [b, c]) ** 2),
                (
                    ideal_point.sliding_the_peak(5, a, -2),
                    least(lambda x, a=a: 5 * (x - a) ** 2 + 2 * x, grid),
                ),
                (rashomon.free_parameters(9, 7, 3), 9 * 7 - (9 - 3) * (7 - 3)),  # the matrices of rank 3
                (rashomon.best_scale(a, b), abs(least(lambda s, a=a, b=b: a * s**2 + b / s**2, grid))),
                (pairwise.personal_preference(a, b, [c, d], [e, -f]), logistic(c + b * e - d + b * f)),
                (community_notes.helpful_rate(a, b, c), a * logistic(b + c) + (1 - a) * logistic(b - c)),
                (community_notes.intercept_at_a_new_zero(a, b, c), a + d * b - (d - c) * b),
                (tversky.contrast(2, 5, 3, a, b), len(A & B) - a * len(A - B) - b * len(B - A)),
                (tversky.detour(a, b), a / (1 + a) + b / (1 + b)),
            ]:
                self.assertAlmostEqual(question.number, answer, delta=1e-3, msg=question.text)

    def test_an_answer_counts_to_the_digits_asked_for(self):
        question = rasch.exactly_one(1, 0.5, -0.5)
        for text in "0.73", ".73", "73%", "0,73", "0.7311", "７３％", "73.1 %":
            self.assertTrue(is_right(question, typed_number(text, 2)), text)
        for text in "0.7", "0.74", "73", "0.27":
            self.assertFalse(is_right(question, typed_number(text, 2)), text)

    def test_a_comma_sets_off_the_thousands_of_a_whole_number(self):
        self.assertEqual([typed_number("1,325", 0), typed_number("1,325", 3)], [1325, 1.325])
        self.assertEqual(typed_number("1,325.5", 1), 1325.5)


class Quizzes(Case):
    def test_input_that_is_closed_or_is_not_text_gets_one_line(self):
        with mock.patch.object(sys, "stdin", None):
            status, _, message = run(4, "--quiz")
        self.assertEqual((status, message.count("\n")), (2, 1))
        done = process(4, "--quiz", typed=b"\xff\n")
        self.assertEqual((done.returncode, done.stderr, done.stdout.count(b"Type ")), (0, b"", 1))

    def test_everything_that_the_lecture_lists_has_its_question(self):
        quizzes = [asked(n, 0)[0] for n in range(1, 8)]
        self.assertLessEqual({len(quiz) for quiz in quizzes}, {4, 5, 6})
        covered = {x for quiz in quizzes for question in quiz for x in question.covers.split(", ") if x}
        listed = ("objective", 8), ("oral question", 6), ("exercise", 8)
        self.assertEqual(covered, {f"{kind} {n + 1}" for kind, count in listed for n in range(count)})

    def test_a_usual_mistake_is_named(self):
        for n in range(1, 8):
            calculations = [question for question in asked(n, 2)[0] if not question.choices]
            self.assertTrue(all(question.slips for question in calculations))
            wrong, meaning = calculations[0].slips[0]
            self.assertIn(meaning, " ".join(take(n, [f"{wrong:.2f}"], "--seed", 2)[1].split()))

    def test_guessing_by_place_or_by_length_does_no_better_than_chance(self):
        for language in "en", "zh":
            places, ranks = Counter(), Counter()
            for n, seed in itertools.product(range(1, 8), range(30)):
                with in_language(language):
                    (questions, rng), outcomes = asked(n, seed), iter(TAUGHT[n])
                for question in (x for x in questions if x.choices):
                    right = question.choices[next(outcomes) if question.experiment else 0]
                    choices = shuffled_choices(rng, question).choices
                    places[choices.index(right)] += 1
                    ranks[sorted(choices, key=lambda x: len(x.text)).index(right)] += 1
            for counts in places, ranks:
                self.assertLess(max(counts.values()) / sum(counts.values()), 0.42, (language, counts))

    def test_the_numbers_are_fresh_unless_a_seed_is_given(self):
        self.assertGreater(len({take(2, [])[1] for _ in range(3)}), 1)
        self.assertEqual(take(2, [], "--seed", 3), take(2, [], "--seed", 3))

    def test_it_ends_quietly_with_its_input(self):
        done = process(3, "--quiz", "--lang", "en", typed=b"0.5\n")
        self.assertEqual((done.returncode, done.stderr, re.findall(b"Score", done.stdout)), (0, b"", []))

    def test_it_takes_no_other_flag(self):
        self.assert_refused(1, ["--quiz", "--json"], "--json")
