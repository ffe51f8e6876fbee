"""Writes scipy-values.json, the oracle for tests/test_statistics.c. Needs SciPy 1.15 or later."""

import json
from pathlib import Path

import numpy as np
from scipy import stats

random = np.random.default_rng(7)
exhaustive = stats.PermutationMethod(n_resamples=np.inf)


def draw(count, tied, centre):
    values = random.normal(centre, 1, count)
    return np.round(values * 2) / 2 if tied else np.round(values, 6)


def cut_ends(values, p_at):
    """The interval is the set of shifts that neither one-sided test rejects at 2.5%."""
    values = np.sort(values)
    kept = [i for i in range(len(values) - 1) if p_at((values[i] + values[i + 1]) / 2) > 0.025]
    return [values[kept[0]], values[kept[-1] + 1]]


def smaller_tail(test):
    return min(test("greater"), test("less"))


def signed_rank(count, tied):
    numbers = draw(count, tied, 0.8)

    def p(threshold, side):
        return stats.wilcoxon(numbers - threshold, alternative=side, method=exhaustive if tied else "exact").pvalue

    case = {"numbers": numbers.tolist(), "above": p(0.5, "greater"), "below": p(0.5, "less")}
    if not tied:
        means = [(a + b) / 2 for i, a in enumerate(numbers) for b in numbers[i:]]
        case["estimate"] = [np.median(means), *cut_ends(means, lambda t: smaller_tail(lambda side: p(t, side)))]
    return case


def rank_sum(first, second, tied):
    before, after = draw(first, tied, 0), draw(second, tied, 1)
    method = "asymptotic" if first + second > 60 else exhaustive if tied else "exact"

    def p(shift, side):
        return stats.mannwhitneyu(after - shift, before, alternative=side, method=method).pvalue

    case = {"before": before.tolist(), "numbers": after.tolist(), "above": p(0.5, "greater"), "below": p(0.5, "less")}
    if not tied:
        gaps = np.subtract.outer(after, before).ravel()
        case["estimate"] = [np.median(gaps), *cut_ends(gaps, lambda t: smaller_tail(lambda side: p(t, side)))]
    return case


cases = [signed_rank(count, False) for count in (6, 10, 20, 40)]
cases += [signed_rank(count, True) for count in (5, 9, 12, 14, 14)]
cases += [rank_sum(*sizes, False) for sizes in ((4, 5), (10, 10), (20, 13), (40, 35))]
cases += [rank_sum(*sizes, True) for sizes in ((3, 4), (7, 8), (9, 6), (40, 35))]
lines = ",\n".join(json.dumps(case) for case in cases)
Path(__file__).with_name("scipy-values.json").write_text(f"[\n{lines}\n]\n")
