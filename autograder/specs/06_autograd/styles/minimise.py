from autograd import grad
import numpy as np

value_and_grad = symbolic_gradient = ...  # From the notebook.


# %%
def minimise(f, start, alpha, steps):
    path = np.zeros((steps + 1, len(start)))
    path[0] = start
    for i in range(steps):
        path[i + 1] = path[i] - alpha * grad(f)(path[i])
    return path


# %%
def minimise(f, start, alpha, steps):
    point, path = np.array(start, dtype=float), [list(start)]
    while len(path) <= steps:
        value, slopes = value_and_grad(f)(point)
        print(value)
        point -= alpha * slopes
        path.append(point.copy())
    return path


# %%
def minimise(f, start, alpha, steps):
    if steps == 0:
        return [start]
    slopes = grad(f)(1.0 * start)
    onward = np.array([p - alpha * s for p, s in zip(start, slopes)])
    return [start, *minimise(f, onward, alpha, steps - 1)]


# %%
def minimise(f, start, alpha, steps):
    path = [[float(p) for p in start]]
    for _ in range(steps):
        path.append([p - alpha * s for p, s in zip(path[-1], grad(f)(path[-1]))])
    return path


# %%
from autograd import elementwise_grad, jacobian


def minimise(f, start, alpha, steps):
    path = [start.astype(float)]
    for step in range(steps):
        gradient = jacobian(f, argnum=0) if step % 2 else elementwise_grad(f)
        path.append(path[-1] - alpha * gradient(path[-1]))
    return np.vstack(path)


# %%
import sympy as sp


def minimise(f, start, alpha, steps):
    names, path = list(sp.symbols(f"p:{len(start)}")), [start]
    for _ in range(steps):
        slopes = symbolic_gradient(f(names), names, list(path[-1]))
        path.append(path[-1] - alpha * np.array(list(slopes), dtype=float))
    return path
