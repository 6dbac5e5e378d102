"""Reading the files of tests/cases, and following a refusal's advice."""

import re
import shlex

from real_world import read_responses
from tests.support import CASES, Case, results, run


def read(name, **flags):
    return read_responses(CASES / name, **flags)


def case(n, name, *flags):
    return results(n, "--data", CASES / name, *flags)


class Advice(Case):
    def advice(self, n, path, *flags):
        """The flags of each way out that the refusal offers."""
        status, _, message = run(n, "--data", path, *flags)
        self.assertEqual(status, 2, message)
        ways = r'--columns "[^"]*"|--columns \w+=\w*|--model \w+|--yes -?1 --no -?1'
        return [shlex.split(x) for x in re.findall(ways, message)]

    def follow(self, n, name, which=0):
        return case(n, name, *self.advice(n, CASES / name)[which])
