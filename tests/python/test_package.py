"""The package by itself, on the stand-in for PyTorch. test_python.c runs this, and tries it with the command."""

import array
import ctypes
import itertools
import math
import sys
import types
import unittest
from unittest import mock

import launchtax
import torch
from launchtax import catalog, declaration, driver, outputs
from launchtax.problems import Mistake, Problem, explain


def measure(function=None, **options):
    return launchtax.measure(function, case_ms=1, **options)


class Measure(unittest.TestCase):
    def test_it_gives_the_true_times_and_says_that_they_have_no_interval(self):
        x = torch.rand(8)
        result = measure(lambda: x + 1 + 2)
        self.assertEqual(result.microseconds, {"sync": 25, "stream": 20.5, "graph": 6.5})
        self.assertEqual(result.graph_setup_microseconds, 2 * 5 + 100 + (11 - 6.5))
        self.assertEqual(result.graph_bytes, torch.GRAPH_BYTES)
        self.assertIn("no interval", repr(result))

    def test_a_function_with_state_keeps_it_unpoisoned_and_gets_no_unchecked_graph(self):
        x = torch.rand(8)
        result = measure(lambda: x.add_(1))
        self.assertEqual(set(result.microseconds), {"sync", "stream"})
        self.assertIn("build=", result.problems["graph"])
        self.assertTrue(all(map(math.isfinite, x.values)))

    def test_it_leaves_the_callers_random_numbers_alone(self):
        x, before = torch.rand(8), torch.generator.getstate()
        measure(lambda: x + 1)
        self.assertEqual(torch.generator.getstate(), before)

    def test_a_failed_capture_is_ended_and_names_its_line(self):
        x = torch.rand(8)
        result = measure(lambda: x + x.item())
        self.assertRegex(result.problems["graph"], r"^skipped: .*stream is capturing \(\w+\.py:\d+\)$")
        self.assertIsNone(torch.state.capture)

    def test_an_exception_reaches_the_caller(self):
        self.assertRaises(ZeroDivisionError, measure, lambda: 1 / 0)
        self.assertRaisesRegex(Problem, "nothing to check", measure, lambda: None)
        self.assertRaises(Mistake, launchtax.measure)

    def test_a_result_in_place_of_its_function_is_named(self):
        with mock.patch.object(torch.Tensor, "__bool__", side_effect=RuntimeError("ambiguous"), create=True):
            self.assertRaisesRegex(Mistake, "lambda.*Tensor", measure, torch.rand(8))
        self.assertRaisesRegex(Mistake, "case_ms", launchtax.measure, print, case_ms=0.5)

    def test_work_that_no_wait_would_cover_gets_no_time(self):
        x = torch.rand(8)
        with mock.patch.object(torch.Tensor, "gpu", 1):
            self.assertRaisesRegex(Problem, "GPU 1", measure, lambda: x + 1)
        on_cpu = type("Array", (), {"devices": lambda self: [types.SimpleNamespace(platform="cpu")]})
        with mock.patch.dict(sys.modules, jax=types.SimpleNamespace(Array=on_cpu)):
            self.assertRaisesRegex(Problem, "JAX.*CPU", measure, on_cpu)

    def test_the_line_of_an_error_is_not_one_that_a_compiler_wrote(self):
        user = compile("\nexec(generated)", "/home/me/bench.py", "exec")
        try:
            exec(user, {"generated": compile("1 / 0", "/tmp/torchinductor_me/ab/cab.py", "exec")})  # noqa: S102
        except ZeroDivisionError as error:
            text = explain(error)
        self.assertIn("(bench.py:2)", text)


class Checks(unittest.TestCase):
    def test_state_that_stays_on_the_gpu_passes(self):
        def build():
            x = torch.rand(8)
            return lambda: x.add_(1)

        self.assertEqual(measure(build=build).problems, {})

    def test_a_frozen_value_fails_unless_the_user_allows_that_much(self):
        def build():
            x, counter = torch.rand(8), itertools.count()
            return lambda: x + 1e-5 * next(counter)

        self.assertEqual(set(measure(build=build).problems), {"graph"})
        self.assertEqual(measure(build=build, replay_tolerance=1e-3).problems, {})

    def test_kernels_that_round_differently_each_time_pass(self):
        noise = itertools.cycle([0, 3e-5, 1e-5, 5e-5, 2e-5, 4e-5, 6e-5])

        def build():
            x, y = torch.rand(8), torch.zeros(8)
            return lambda: y.assign(lambda: [value + next(noise) for value in x.values])

        self.assertEqual(measure(build=build).problems, {})

    def test_poison_shows_a_graph_that_leaves_work_out(self):
        def build():
            x, y = torch.rand(8), torch.zeros(8)
            return lambda: (x + 1, y.assign(lambda: x.values, captured=False))

        self.assertRegex(measure(build=build).problems["graph"], "^wrong")

    def test_an_empty_capture_gets_no_time(self):
        x, y = torch.rand(8), torch.zeros(8)
        self.assertIn("empty", measure(lambda: y.assign(lambda: x.values, captured=False)).problems["graph"])

    def test_an_output_that_is_also_an_input_is_not_poisoned(self):
        def build():
            x = torch.rand(8)
            return lambda: x.add_(0)

        self.assertEqual(measure(build=build).problems, {})

    def test_work_that_is_right_only_at_first_fails(self):
        def build():
            x, counter = torch.rand(8), itertools.count()
            return lambda: x + (next(counter) > 30)

        self.assertLessEqual({"sync", "stream"}, set(measure(build=build).problems))

    def test_an_expected_output_counts_every_call(self):
        def build(error):
            x = torch.tensor([1, 2])
            return launchtax.Step(lambda: x.add_(1) and None, x, lambda calls: [1 + calls, 2 + calls + error])

        self.assertEqual(measure(build=lambda: build(0), tolerance=0).problems, {})
        self.assertEqual(measure(build=lambda: build(1), tolerance=0).microseconds, {})


class Outputs(unittest.TestCase):
    def check_errors(self):
        inf, nan = math.inf, math.nan
        for found, wanted, error in [
            ([1, 2], [1, 2], 0),
            ([1, 110], [1, 100], 0.1),
            ([1, 4], [0, 4], 0.5),
            ([-inf, 3], [-inf, 2], 0.5),
            ([nan], [nan], inf),
            ([1], [inf], inf),
            ([1], [0], inf),
            ([1], [1, 1], inf),
            ([], [], 0),
        ]:
            copies = (outputs.Copy(array.array("d", each).tobytes(), 0) for each in (found, wanted))
            self.assertAlmostEqual(outputs.relative_error(*copies), error, msg=(found, wanted))

    def test_errors_without_numpy(self):
        with mock.patch.dict(sys.modules):
            sys.modules.pop("numpy", None)
            self.check_errors()

    def test_errors_with_numpy(self):
        try:
            import numpy
        except ImportError:
            self.skipTest("no NumPy")
        self.check_errors()
        (copy,) = outputs.snapshot(numpy.array([[1 + 2j, 3]], "complex64").T)
        self.assertEqual((list(array.array("d", copy.doubles)), copy.tolerance), ([1, 2, 3, 0], 1e-3))

    def test_leaves_are_found_in_any_order_of_keys(self):
        self.assertEqual(outputs.leaves({"b": [2, (3.0, None)], "a": 1, "c": "text"}), [1, 2, 3.0])

    def test_an_array_of_no_known_framework_is_read_through_the_driver(self):
        values = array.array("f", [1, 2, 3, 4])
        interface = {"shape": (2, 2), "typestr": "<f4", "data": (values.buffer_info()[0], False), "strides": (8, 4)}
        other = type("Array", (), {"__cuda_array_interface__": interface})()
        with mock.patch.object(driver, "download", ctypes.string_at):
            self.assertEqual(outputs.snapshot(other), [(array.array("d", values).tobytes(), 1e-3)])
            interface["strides"] = (4, 8)
            self.assertRaisesRegex(Problem, "contiguous", outputs.snapshot, other)


class Declarations(unittest.TestCase):
    def setUp(self):
        declaration.registry.clear()

    def test_each_mistake_is_named(self):
        for options, named in [
            ({"name": "a/b"}, "a/b"),
            ({"name": print}, "brackets"),
            ({"variants": "eager"}, "list"),
            ({"variants": [min, max]}, "list of names"),
            ({"variants": {"a": min}}, "list of names"),
            ({"variants": {"a", "b"}}, "list of names"),
            ({"variants": ["a"]}, "given variant"),
            ({"parameters": {"n": [1]}}, "given n"),
            ({"parameters": ["n"]}, "dictionary"),
            ({"tolerance": math.inf}, "tolerance"),
            ({"tolerance": "1e-3"}, "tolerance"),
            ({"replay_tolerance": math.nan}, "replay_tolerance"),
            ({"variants": ["a", "A"]}, "twice"),
            ({"variants": [launchtax.Variant("a", strategies=["pdl"])]}, "pdl"),
            ({"parameters": {"n": 4}}, "'n'"),
            ({"parameters": {"n": []}}, "'n'"),
            ({"parameters": {"n": [0.5]}}, "'n'"),
            ({"calls": 0}, "calls"),
            ({"calls_in_graph": 3}, "calls_in_graph"),
        ]:
            with self.assertRaisesRegex(Mistake, named):
                launchtax.workload(**{"name": "w"} | options)(lambda: None)
        self.assertEqual(declaration.registry, [])

    def test_a_key_is_read_as_people_type_it(self):
        launchtax.workload("w", parameters={"n": [1], "type": ["fp32", "bf16"]})(measure)
        self.assertEqual(
            catalog.parse_key(declaration.registry, "W/plain/graph/Type = BF16").parameters, "n=1,type=bf16"
        )
        for key in [
            "w/plain",
            "w/x/graph",
            "w/plain/pdl",
            "w/plain/graph/n=x",
            "w/plain/graph/m=1",
            "w/plain/graph/n=",
        ]:
            self.assertRaises(Mistake, catalog.parse_key, declaration.registry, key)


if __name__ == "__main__":
    unittest.main()
