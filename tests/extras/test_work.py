"""Jobs on several cores, and the count of them."""

import pickle
from unittest import mock

from factor_extras.parallel import Rows
from factor_extras.work import Work
from tests.support import Case


class Jobs(Case):
    def test_rows_reach_a_worker_whole_and_share_their_numbers(self):
        rows = Rows([(1000, 1, 1001, 0.5), (1000, 1001, 1, 1.0), (1, 0, 1001, 0.5)])
        arrived = pickle.loads(pickle.dumps(rows))
        self.assertEqual(repr(arrived), repr(rows))
        self.assertIs(arrived[0][0], arrived[1][0])
        self.assertIs(arrived[0][3], arrived[2][3])

    def test_progress_counts_steps_and_jobs(self):
        work = Work(steps=3)
        with mock.patch("factor_extras.work.cores", return_value=1):
            work.begin("fitting", "拟合")
            seen = work.map(lambda job: work.how_far(), range(2))
        self.assertEqual(seen, ["step 1/3: fitting  .......... 0/2", "step 1/3: fitting  #####..... 1/2"])
        self.assertEqual(work.how_far(), "step 1/3: fitting")
