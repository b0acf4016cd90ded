import numpy as np


argmin_search = ...  # From the notebook.


# %%
def sweep_rates(trial, lowest, highest):
    rates = np.logspace(lowest, highest, highest - lowest + 1)
    costs = np.array([trial(rate) for rate in rates])
    finite = np.isfinite(costs)
    return rates, costs, rates[finite][costs[finite].argmin()] if finite.any() else None


# %%
import math


def sweep_rates(trial, lowest, highest):
    results = {10**k: float(trial(10**k)) for k in range(lowest, highest + 1)}
    usable = [rate for rate in results if math.isfinite(results[rate])]
    return list(results), list(results.values()), min(usable, key=results.get, default=None)


# %%
def sweep_rates(trial, lowest, highest):
    rates, costs, rate = [], [], float(f"1e{lowest}")
    for _ in range(highest - lowest + 1):
        rates.append(rate)
        try:
            costs.append(trial(rate))
        except OverflowError:
            costs.append(np.inf)
        rate *= 10
    ranked = sorted((c, r) for c, r in zip(costs, rates) if c < np.inf)
    return [rates, costs, ranked[0][1] if ranked else None]


# %%
def sweep_rates(trial, lowest, highest):
    rates = 10.0 ** np.arange(lowest, highest + 1)
    costs = np.vectorize(trial)(rates)
    if not np.isfinite(costs).any():
        return rates, costs, None
    return rates, costs, rates[np.nanargmin(costs)]


# %%
def sweep_rates(trial, lowest, highest):
    rates = 10.0 ** np.arange(lowest, highest + 1)
    costs = np.array([trial(rate=rate) for rate in rates])
    usable = rates[np.isfinite(costs)]
    if len(usable) == 0:
        return rates, costs, None
    return rates, costs, argmin_search(lambda w: np.vectorize(trial)(w), usable)[0]
