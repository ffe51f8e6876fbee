"""Plans the cheapest shipments from depots to shops with Sinkhorn's iteration, in the log domain."""

from typing import Any

import cupy as cp
import numpy as np

DEPOTS, SHOPS, BLUR = 200, 600, 0.002
rng = np.random.default_rng(0)
distances = np.linalg.norm(rng.random((DEPOTS, 1, 2)) - rng.random((1, SHOPS, 2)), axis=2)
demand = rng.dirichlet(np.full(SHOPS, 5))


def log_sum_exp(values: Any, axis: int) -> Any:
    greatest = values.max(axis=axis, keepdims=True)
    return greatest + cp.log(cp.exp(values - greatest).sum(axis=axis, keepdims=True))


class Plan:
    def __init__(self) -> None:
        self.affinity = cp.asarray(-distances / BLUR)
        self.log_supply = cp.asarray(np.full((DEPOTS, 1), -np.log(DEPOTS)))
        self.log_demand = cp.asarray(np.log(demand)[None])
        self.depot_prices, self.shop_prices = cp.zeros((DEPOTS, 1)), cp.zeros((1, SHOPS))

    def balance(self) -> None:
        self.depot_prices[...] = self.log_supply - log_sum_exp(self.affinity + self.shop_prices, 1)
        self.shop_prices[...] = self.log_demand - log_sum_exp(self.affinity + self.depot_prices, 0)

    def shipments(self) -> Any:
        return cp.exp(self.affinity + self.depot_prices + self.shop_prices).get()


with cp.cuda.Stream():
    plan = Plan()
    for iteration in range(600):
        plan.balance()
        if iteration % 200 == 0:
            print(f"iteration {iteration}: {abs(plan.shipments().sum(1) - 1 / DEPOTS).sum():.5f} is unbalanced")
    print(f"a parcel travels {(plan.shipments() * distances).sum():.4f} on average")
