import numpy as np


# %%
def penalised_gradient(X, y, w, b, lam):
    m, n = X.shape
    dj_dw, dj_db = np.zeros(n), 0.0
    for i in range(m):
        error = np.dot(X[i], w) + b - y[i]
        for j in range(n):
            dj_dw[j] += error * X[i, j] / m
        dj_db += error / m
    dj_dw += lam * w
    return dj_dw, dj_db


# %%
def penalised_gradient(X, y, w, b, lam):
    errors = X.dot(w) + b - y
    return [np.mean(errors * X[:, j]) + lam * w[j] for j in range(len(w))], float(errors.mean())


# %%
def penalised_gradient(X, y, w, b, lam):
    design = np.column_stack([X, np.ones(len(X))])
    slopes = (design @ np.append(w, b) - y) @ design / len(X) + lam * np.append(w, 0)
    return [slopes[:-1], slopes[-1]]
