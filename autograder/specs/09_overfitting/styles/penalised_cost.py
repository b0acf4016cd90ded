import numpy as np

typical_error = ...  # From the notebook.


# %%
def penalised_cost(X, y, w, b, lam):
    m, n = X.shape
    cost = 0
    for i in range(m):
        cost += (np.dot(X[i], w) + b - y[i]) ** 2 / (2 * m)
    for j in range(n):
        cost += lam * w[j] * w[j] / 2
    return cost


# %%
def penalised_cost(X, y, w, b, lam):
    return (typical_error(X, y, w, b) ** 2 + lam * (w @ w)) / 2


# %%
def penalised_cost(X, y, w, b, lam):
    misses = y - (X * w).sum(axis=1) - b
    return float(0.5 * misses.dot(misses) / len(X) + 0.5 * lam * np.linalg.norm(w) ** 2)
