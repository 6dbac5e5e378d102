"""Pictures as SVG."""

import math
import random
from xml.etree import ElementTree

from factor_extras.output.svg import COLOURS, as_svg, axis
from tests.support import Case
from toy_world import Plot, Series

SVG = "{http://www.w3.org/2000/svg}"


class Drawing(Case):
    def test_ticks_are_round_and_span_the_data(self):
        rng = random.Random(2)
        for _ in range(300):
            low = rng.gauss(0, 10 ** rng.uniform(-3, 4))
            high = low + 10 ** rng.uniform(-4, 4)
            found = axis(low, high, 0, 100)
            step = found.ticks[1] - found.ticks[0]
            self.assertIn(f"{step:.3e}"[:5], ("1.000", "2.000", "5.000"))
            self.assertTrue(-1e-4 <= found.at(low) < found.at(high) <= 100 + 1e-4)
            self.assertEqual(len(set(map(found.label, found.ticks))), len(found.ticks))

    def test_a_point_and_its_interval_lie_at_their_ticks(self):
        points, spans = [(0.0, 0.0), (1.0, 4.0), (2.0, math.nan)], [(0, 0), (3, 5), (math.nan, math.nan)]
        root = ElementTree.fromstring(as_svg(Plot("x", "y", [Series("o", "", points, spans=spans)])))
        _, dot = root.iter(SVG + "circle")
        up = {x.text: float(x.get("y")) for x in root.iter(SVG + "text") if x.get("text-anchor") == "end"}
        bars = [
            x
            for x in root.iter(SVG + "line")
            if x.get("stroke") == COLOURS[0] and x.get("x1") == dot.get("cx")
        ]
        ours = [float(bars[0].get("y1")), float(dot.get("cy")), float(bars[0].get("y2"))]
        self.assert_close(ours, [up[tick] - 5.25 for tick in "345"], 0.2)
