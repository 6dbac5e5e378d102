"""Whole quizzes, with their experiments."""

from factor_extras.quiz.asking import shuffled_choices
from tests.extras.test_quiz import TAUGHT, asked, take
from tests.support import Case
from toy_world import cell_width


class WholeQuizzes(Case):
    def test_every_quiz_answered_rightly_and_wrongly_in_both_languages(self):
        for n in range(1, 8):
            (questions, rng), right, wrong, outcomes = asked(n, 5), [], [], iter(TAUGHT[n])
            for question in questions:
                choices = shuffled_choices(rng, question).choices
                if question.experiment:
                    question.experiment()  # which draws its random numbers
                    right.append("abc"[choices.index(question.choices[next(outcomes)])])
                elif choices:
                    (place,) = (m for m, x in enumerate(choices) if not x.mistake)
                    right.append("abc"[place])
                else:
                    right.append(f"{question.number:.{question.digits}f}")
                wrong += list("abc".replace(right[-1], "")) if choices else ["-77", "88"]
            for language, hint in ("en", "Hint:"), ("zh", "提示："):
                for lines, score, hints in (right, len(right), 0), (wrong, 0, len(right)):
                    status, said, _ = take(n, lines, "--seed", 5, "--lang", language)
                    self.assertEqual((status, said.count(hint)), (0, hints), said)
                    self.assertRegex(said, rf"(Score: |得分：){score}/{len(right)}")
                    self.assertLessEqual(max(map(cell_width, said.splitlines())), 80)

    def test_only_a_first_try_scores_and_a_slip_of_the_hand_costs_none(self):
        first = f"{asked(6, 1)[0][0].number:.2f}"
        _, said, _ = take(6, ["?", "nan", "9", "what", first, "", "", ""], "--seed", 1)
        self.assertIn("Score: 0/4. Reread §7.1, §7.2.", said)
        self.assertIn("Score: 1/4.", take(6, ["?", first, "", "", ""], "--seed", 1)[1])
        self.assertEqual((said.count("Type a number"), said.count("The answer is")), (3, 3))
