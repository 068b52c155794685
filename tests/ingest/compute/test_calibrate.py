"""What `calibrate` fits to, whatever the scale of the scores and whatever else the study holds."""

import numpy as np
import pytest

SAME = np.arange(200) % 2
NATURAL_LOGS = np.random.default_rng(0).normal(4 * SAME - 2, 2)


@pytest.fixture
def calibrated(earwitness, tmp_path):
    def calibrate(name, values, scale, further=""):
        rows = [f"a{n},b{n},{value},{['different', 'same'][SAME[n]]}\n" for n, value in enumerate(values)]
        (file := tmp_path / f"{name}.csv").write_text(
            "stimulus_a,stimulus_b,score,truth\n" + "".join(rows) + further
        )
        earwitness("ingest", "scores", file, "--study", name, "--system", name, "--scale", scale)
        earwitness("calibrate", "--study", name, "--from", name)
        found = earwitness.sql(f"FROM scores WHERE system = '{name}-calibrated' ORDER BY stimulus_a")
        return [row["score"] for row in found]

    return calibrate


def test_likelihood_ratios_calibrate_alike_on_every_scale(calibrated):
    expected = calibrated("natural", NATURAL_LOGS, "llr")
    assert calibrated("tens", NATURAL_LOGS / np.log(10), "log10_lr") == pytest.approx(expected, abs=1e-4)
    assert calibrated("plain", np.exp(NATURAL_LOGS), "lr") == pytest.approx(expected, abs=1e-4)


def test_spoofs_and_self_pairs_get_a_calibrated_score_and_have_no_say_in_it(calibrated):
    def with_others_at(score):
        return "".join(f"x{n},y{n},{score},spoof\nz{n},z{n},{score},same\n" for n in range(30))

    high, low = (calibrated(f"s{n}", NATURAL_LOGS, "llr", with_others_at(9 - 18 * n)) for n in (0, 1))
    assert len(high) == 260 and high[:200] == pytest.approx(low[:200], abs=1e-6)
